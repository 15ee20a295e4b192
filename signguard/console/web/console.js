// What the console's buttons do. Each has a data-act, and reports to the nearest element with data-acts.
import * as keys from "./keys.js";
import * as live from "./live.js";

const { base } = document.body.dataset;

/** @type {(selector: string, root?: ParentNode) => HTMLInputElement} */
const find = (selector, root = document) => /** @type {HTMLInputElement} */ (root.querySelector(selector));

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Record<string, string>>}
 */
async function post(path, body) {
  const settings = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(base + path, settings).catch(() => {
    throw new Error("The console gave no answer. Check what the page shows before you try again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Error(answer.error ?? `The console answered with status ${response.status}. Try again.`);
  }
  return answer;
}

/** @param {"sign-in" | "lift"} act */
async function signAndPost(act) {
  const { nonce, challenge } = await post("/challenge", { for: act });
  await post(`/${act}`, { nonce, proof: await keys.sign(challenge) });
}

/** @param {boolean} inBrowser */
async function signIn(inBrowser) {
  keys.chooseKey(inBrowser);
  await signAndPost("sign-in");
  location.reload();
}

/**
 * @param {HTMLElement} button
 * @param {HTMLElement} card
 */
async function decide(button, card) {
  if (live.isSettling()) {
    throw new Error("The page moved just then. Check that this is the request you mean, and try again.");
  }
  const { act, challenge = "" } = button.dataset;
  const reason = act === "deny" ? find("textarea", card).value : "";
  await post(`/proposals/${card.dataset.proposal}/${act}`, { proof: await keys.sign(challenge), reason });
  await live.poll();
}

/** @type {object | undefined} What this page has enrolled. */
let enrolled;

/** @param {(name: string) => Promise<keys.PublicKey>} make */
async function enrol(make) {
  const field = find("#name");
  if (!field.reportValidity()) {
    return;
  }
  enrolled = { name: field.value, ...(await make(field.value)) };
  find("#line").textContent = (await post("/enrol", enrolled)).line;
  find("#enrol-form").hidden = true;
  find("#enrolled").hidden = false;
  find("#enrolled").focus();
}

/** @type {Record<string, (button: HTMLElement, area: HTMLElement) => Promise<string | void> | void>} */
const acts = {
  "sign-in": () => signIn(false),
  "sign-in-with-browser": () => signIn(true),
  "make-passkey": () => enrol(keys.makePasskey),
  "make-browser-key": () => enrol(keys.makeBrowserKey),
  approve: decide,
  deny: decide,

  "ask-reason"(button, card) {
    const denial = find(".denial", card);
    denial.hidden = !denial.hidden;
    button.setAttribute("aria-expanded", String(!denial.hidden));
    find("textarea", denial).focus();
  },

  async lift() {
    await signAndPost("lift");
    await live.poll();
  },

  async copy() {
    await navigator.clipboard.writeText(find("#line").textContent ?? "");
    return "Copied.";
  },

  async "join-trial"() {
    await post("/enrol", { ...enrolled, addToTrial: true });
    await signAndPost("sign-in");
    location.assign(`${base}/`);
  },
};

/** @param {unknown} error */
function explain(error) {
  if (error instanceof DOMException && error.name === "NotAllowedError") {
    return "The passkey was not used: it was cancelled, took too long, or is not on this device. Nothing was changed.";
  }
  return error instanceof Error ? error.message : String(error);
}

document.addEventListener("click", async (event) => {
  const button = event.target instanceof Element ? event.target.closest("[data-act]") : null;
  const area = button?.closest("[data-acts]");
  if (!(button instanceof HTMLElement && area instanceof HTMLElement)) {
    return;
  }
  event.preventDefault();
  if (area.ariaBusy === "true") {
    return;
  }
  area.ariaBusy = "true";
  const said = find(".said", area);
  said.classList.remove("failed");
  said.textContent = "Working…";
  try {
    said.textContent = (await acts[button.dataset.act ?? ""](button, area)) ?? "";
  } catch (error) {
    said.classList.add("failed");
    said.textContent = explain(error);
  } finally {
    area.ariaBusy = null;
  }
});

live.start();
const browserSignIn = find("#browser-sign-in");
if (browserSignIn) {
  browserSignIn.hidden = !(await keys.storedPair());
}
