import { readFile } from "node:fs/promises";
import * as http from "node:http";
import * as https from "node:https";
import { isAbsolute } from "node:path";

/**
 * @typedef {object} Options Where the service is.
 * @property {string} [url] Its URL, or "unix:" and its socket's path. The default is SIGNSAFE_URL.
 * @property {string} [credential] An identity's credential. The default is what the credential file holds.
 * @property {string} [credentialFile] An absolute path. The default is SIGNSAFE_CREDENTIAL_FILE.
 * @property {string} [ca] The certificate to trust for an https URL, in PEM.
 */

/** @typedef {(path: string, body?: object, signal?: AbortSignal) => Promise<any>} Transport */

/** The service answers within 50 seconds. */
const TIMEOUT_MS = 60_000;
const MAX_ANSWER = 4 << 20;

/**
 * Returns a function that makes one request. The credential stays inside it, so no logged object shows that.
 * It follows no redirect, and never puts the credential on a network in the clear.
 * @param {Options} options
 * @returns {Promise<Transport>}
 */
export async function openTransport(options) {
  const { base, socketPath } = locate(options.url ?? process.env.SIGNSAFE_URL);
  const credential = options.credential ?? (await readCredential(options.credentialFile));
  const { request } = base.protocol === "https:" ? https : http;
  const headers = { authorization: `Bearer ${credential}`, "content-type": "application/json" };
  return async (path, body, signal) => {
    const url = new URL(base.pathname.replace(/\/$/, "") + path, base);
    const settings = { method: body ? "POST" : "GET", headers, socketPath, ca: options.ca, signal };
    /** @type {http.IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      const call = request(url, settings, resolve).on("error", reject);
      call.setTimeout(TIMEOUT_MS, () => call.destroy(new Error("no answer came in time")));
      call.end(body && JSON.stringify(body));
    });
    return readAnswer(response);
  };
}

/** @param {string | undefined} address */
function locate(address) {
  if (address?.startsWith("unix:")) {
    return { base: new URL("http://localhost"), socketPath: address.replace(/^unix:(\/\/)?/, "") };
  }
  if (!address || !/^https?:\/\//.test(address) || !URL.canParse(address)) {
    throw new Error("set SIGNSAFE_URL to where signguard serve listens, such as http://127.0.0.1:8403");
  }
  const base = new URL(address);
  if (base.protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(base.hostname)) {
    throw new Error("the URL of a signguard service on another machine must start with https://");
  }
  return { base, socketPath: undefined };
}

/** @param {string | undefined} path */
async function readCredential(path = process.env.SIGNSAFE_CREDENTIAL_FILE) {
  if (!path || !isAbsolute(path)) {
    throw new Error("set SIGNSAFE_CREDENTIAL_FILE to the absolute path of a file with an identity's credential");
  }
  return (await readFile(path, "utf8")).trim();
}

/** @param {http.IncomingMessage} response */
async function readAnswer(response) {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ANSWER) {
      throw new Error("the answer is too large");
    }
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`the answer, with HTTP status ${response.statusCode}, is not JSON`);
  }
}
