import { ApprovalPending, GuardError, Refusal } from "./errors.js";
import { openTransport } from "./transport.js";

export { ApprovalPending, GuardError, Refusal };

/** @typedef {import("./errors.js").Result} Result */
/** @typedef {import("./errors.js").Violation} Violation */
/** @typedef {import("./transport.js").Options} Options */

/**
 * What a caller declares. With neither spend nor receive, those are what the simulation shows, and only the
 * operator's policy bounds them.
 * @typedef {object} Intent
 * @property {Record<string, string>} [spend] The most that may leave, in whole tokens, as in { SOL: "0.5" }.
 * @property {Record<string, string>} [receive] The least that must arrive. Nothing else guards a swap's price.
 * @property {string[]} [to] The only wallets that may be paid.
 * @property {string[]} [actions] All that programs may do for the wallet, such as "swap".
 * @property {string} [idempotencyKey] A retry with the same key gets the first result, and pays nothing more.
 */

/**
 * Asks the service which wallet it holds, and returns a client of it.
 * @param {Options} [options]
 */
export async function connect(options = {}) {
  const transport = await openTransport(options);
  const wallet = await transport("/v1/wallet");
  if (wallet?.status === "refused") {
    throw new Refusal(wallet);
  }
  if (typeof wallet?.address !== "string") {
    throw new Error("what answers at that URL is not a signguard service");
  }
  return new Client(transport, wallet.address, wallet.cluster);
}

/** The service's routes, on transactions as bytes. Get one from {@link connect}. */
export class Client {
  #transport;

  /**
   * @param {import("./transport.js").Transport} transport
   * @param {string} address
   * @param {string} cluster
   */
  constructor(transport, address, cluster) {
    this.#transport = transport;
    this.address = address;
    this.cluster = cluster;
  }

  /**
   * Returns the transactions signed, all or none. With floors, the guard may add instructions that hold them to the
   * intent on the chain. After an {@link ApprovalPending}, call again once it is approved; a newer blockhash will do.
   * @param {readonly ArrayLike<number>[]} transactions
   * @param {Intent} [intent]
   * @param {{ floors?: boolean, signal?: AbortSignal }} [options]
   * @returns {Promise<Uint8Array[]>}
   */
  async sign(transactions, intent, { floors, signal } = {}) {
    if (transactions.length === 0) {
      return [];
    }
    const result = await this.#call("/v1/sign", bodyOf(transactions, intent, { floors }), signal);
    if (result.signed?.length !== transactions.length) {
      throw errorOf(result);
    }
    return result.signed.map((text) => new Uint8Array(Buffer.from(text, "base64")));
  }

  /**
   * Signs and sends, and returns once all have landed. After an {@link ApprovalPending}, use {@link Client.confirm},
   * or with executeOnApproval wait for the outcome with {@link Client.status}.
   * @param {readonly ArrayLike<number>[]} transactions
   * @param {Intent} [intent]
   * @param {{ sequential?: boolean, priorityFee?: boolean, executeOnApproval?: boolean, signal?: AbortSignal }} [options]
   */
  async send(transactions, intent, { sequential, priorityFee, executeOnApproval, signal } = {}) {
    const choices = { sequential, priority_fee: priorityFee, execute_on_approval: executeOnApproval };
    return expect(await this.#call("/v1/send", bodyOf(transactions, intent, choices), signal), "landed");
  }

  /**
   * Signs a text that the operator lists for this identity, and returns the signature's 64 bytes.
   * @param {ArrayLike<number>} message
   * @param {AbortSignal} [signal]
   */
  async signMessage(message, signal) {
    const result = expect(await this.#call("/v1/sign-message", { message: toBase64(message) }, signal), "signed");
    return signatureBytes(result.signature ?? "");
  }

  /**
   * Says what became of a proposal. It waits up to that many seconds, and at most 45, for an approval or an outcome.
   * @param {string} proposal
   */
  status(proposal, waitSeconds = 0) {
    return this.#call(`${pathOf(proposal)}?wait=${waitSeconds}`);
  }

  /**
   * Executes a proposal that has been approved.
   * @param {string} proposal
   * @param {string} [token] The pending result's, where the policy approves by token.
   */
  async confirm(proposal, token) {
    return expect(await this.#call(`${pathOf(proposal)}/confirm`, { token }), "landed", "signed");
  }

  /**
   * Withdraws a proposal. It throws if that has been paid, or still may be.
   * @param {string} proposal
   */
  async cancel(proposal) {
    const result = await this.#call(`${pathOf(proposal)}/cancel`, {});
    if (result.status !== "refused" || !result.proposal) {
      throw errorOf(result);
    }
  }

  /**
   * @param {string} path
   * @param {object} [body]
   * @param {AbortSignal} [signal]
   * @returns {Promise<Result>}
   */
  async #call(path, body, signal) {
    try {
      const result = await this.#transport(path, body, signal);
      if (typeof result?.status !== "string") {
        throw new Error("the answer has no status");
      }
      return result;
    } catch (cause) {
      const message =
        `The signing service gave no answer (${cause instanceof Error ? cause.message : cause}), ` +
        "so it may have done this. Don't pay in another way: repeat exactly this call later.";
      throw new GuardError({ status: "unknown", message }, { cause });
    }
  }
}

/** @param {string} proposal */
const pathOf = (proposal) => `/v1/proposals/${encodeURIComponent(proposal)}`;

/** @param {ArrayLike<number>} bytes */
const toBase64 = (bytes) => Buffer.from(Uint8Array.from(bytes)).toString("base64");

/**
 * Passes on members that it doesn't know, so that the service refuses a misspelt bound. What the caller left unset
 * replaces none of them: an idempotency_key that was dropped would pay twice.
 * @param {readonly ArrayLike<number>[]} transactions
 * @param {Intent | undefined} intent
 * @param {object} choices
 */
function bodyOf(transactions, { idempotencyKey, ...bounds } = {}, choices) {
  const ours = Object.entries({ ...choices, idempotency_key: idempotencyKey });
  const given = Object.fromEntries(ours.filter(([, value]) => value !== undefined));
  return { ...bounds, ...given, transactions: transactions.map(toBase64) };
}

/**
 * @param {Result} result
 * @param {Result["status"][]} statuses
 */
function expect(result, ...statuses) {
  if (!statuses.includes(result.status) || result.violations?.length) {
    throw errorOf(result);
  }
  return result;
}

/** @param {Result} result */
function errorOf(result) {
  switch (result.status) {
    case "refused":
      return new Refusal(result);
    case "pending":
      return new ApprovalPending(result);
    default:
      return new GuardError(result);
  }
}

const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/** @param {string} base58 */
function signatureBytes(base58) {
  const number = [...base58].reduce((sum, digit) => sum * 58n + BigInt(BASE58.indexOf(digit)), 0n);
  return new Uint8Array(Buffer.from(number.toString(16).padStart(128, "0"), "hex"));
}
