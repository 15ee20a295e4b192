// The operator's key on this device: a passkey, or where the policy allows it a key that the browser keeps.

/** @typedef {{ signature: string, authenticator?: string, client?: string }} Proof */
/** @typedef {{ key: string, isPasskey: boolean }} PublicKey */

/** Notes which key signed in, so that every later act asks for that one: "browser", or a passkey's id. */
const CHOSEN = "signguard key";
const BROWSER = "browser";
const ES256 = -7, EDDSA = -8, RS256 = -257;

/** @param {ArrayBuffer} bytes */
const encode = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

/** @param {string} text */
const decode = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

const random = () => crypto.getRandomValues(new Uint8Array(32));

function credentials() {
  if (!window.PublicKeyCredential) {
    throw new Error("This browser has no passkeys.");
  }
  return navigator.credentials;
}

/**
 * @param {string} name
 * @returns {Promise<PublicKey>}
 */
export async function makePasskey(name) {
  const made = /** @type {PublicKeyCredential} */ (await credentials().create({
    publicKey: {
      rp: { name: "signguard" },
      user: { id: random(), name, displayName: name },
      challenge: random(), // nothing relies on an enrolment, so nobody checks this
      pubKeyCredParams: [ES256, EDDSA, RS256].map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { residentKey: "required", userVerification: "required" },
    },
  }));
  const key = /** @type {AuthenticatorAttestationResponse} */ (made.response).getPublicKey();
  if (!key) {
    throw new Error("This passkey is of a kind that can't be used.");
  }
  localStorage.setItem(CHOSEN, made.id);
  return { key: encode(key), isPasskey: true };
}

/**
 * Keeps the key that this browser has, if it has one, since the policy may list that.
 * @returns {Promise<PublicKey>}
 */
export async function makeBrowserKey() {
  const curve = { name: "ECDSA", namedCurve: "P-256" };
  const pair = (await storedPair()) ?? (await crypto.subtle.generateKey(curve, false, ["sign"]));
  await inStore("readwrite", (store) => store.put(pair, BROWSER));
  localStorage.setItem(CHOSEN, BROWSER);
  return { key: encode(await crypto.subtle.exportKey("spki", pair.publicKey)), isPasskey: false };
}

/** @returns {Promise<CryptoKeyPair | undefined>} */
export const storedPair = () => inStore("readonly", (store) => store.get(BROWSER));

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} use
 * @returns {Promise<T>}
 */
function inStore(mode, use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("signguard");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", mode);
      const request = use(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    };
  });
}

/** @param {boolean} inBrowser With false, the next signature is by whichever passkey the person picks. */
export const chooseKey = (inBrowser) => localStorage.setItem(CHOSEN, inBrowser ? BROWSER : "");

/**
 * @param {string} challenge
 * @returns {Promise<Proof>}
 */
export async function sign(challenge) {
  const chosen = localStorage.getItem(CHOSEN);
  if (chosen === BROWSER) {
    const pair = await storedPair();
    if (!pair) {
      throw new Error("This browser no longer has its key. Enrol it again.");
    }
    const algorithm = { name: "ECDSA", hash: "SHA-256" };
    return { signature: encode(await crypto.subtle.sign(algorithm, pair.privateKey, decode(challenge))) };
  }
  const used = /** @type {PublicKeyCredential} */ (await credentials().get({
    publicKey: {
      challenge: decode(challenge),
      userVerification: "required",
      allowCredentials: chosen ? [{ type: "public-key", id: decode(chosen) }] : [],
    },
  }));
  localStorage.setItem(CHOSEN, used.id);
  const { signature, authenticatorData, clientDataJSON } = /** @type {AuthenticatorAssertionResponse} */ (used.response);
  return { signature: encode(signature), authenticator: encode(authenticatorData), client: encode(clientDataJSON) };
}
