import { address, getTransactionDecoder, getTransactionEncoder, signatureBytes } from "@solana/kit";
import { GuardError, connect } from "./client.js";

/** @import { MessagePartialSigner, Transaction, TransactionModifyingSigner, TransactionPartialSigner } from "@solana/kit" */
/** @import { TransactionWithLifetime, TransactionWithinSizeLimit } from "@solana/kit" */
/** @import { Client, Intent, Options } from "./client.js" */

/**
 * A signer that kit takes wherever it takes a key pair's. Kit prefers modifyAndSignTransactions, which lets the guard
 * add floors. signTransactions leaves the bytes as they are.
 * @typedef {TransactionModifyingSigner & TransactionPartialSigner & MessagePartialSigner & {
 *   readonly client: Client,
 *   withIntent(intent: Intent): GuardedSigner,
 * }} GuardedSigner
 */

/**
 * Connects to the service, and returns a signer for its wallet.
 * @param {Options} [options]
 * @returns {Promise<GuardedSigner>}
 */
export async function createSigner(options) {
  return signerOf(await connect(options));
}

const SIGNED_BEFORE =
  "This idempotency key has signed the same transaction on another blockhash, and that one can still land. " +
  "Send that one, and don't pay in another way.";

/** @type {(a: ArrayLike<number>, b: ArrayLike<number>) => boolean} */
const isSame = (a, b) => Buffer.from(Uint8Array.from(a)).equals(Uint8Array.from(b));

/**
 * @param {Client} client
 * @param {Intent} [intent]
 * @returns {GuardedSigner}
 */
function signerOf(client, intent) {
  const wallet = address(client.address);

  /**
   * @param {readonly Transaction[]} transactions
   * @param {boolean} floors
   * @param {AbortSignal} [signal]
   */
  async function sign(transactions, floors, signal) {
    const encoded = transactions.map((transaction) => getTransactionEncoder().encode(transaction));
    const signed = await client.sign(encoded, intent, { floors, signal });
    return signed.map((bytes) => getTransactionDecoder().decode(bytes));
  }

  /** @type {GuardedSigner} */
  const signer = {
    address: wallet,
    client,
    withIntent: (declared) => signerOf(client, declared),

    async modifyAndSignTransactions(transactions, config) {
      const signed = await sign(transactions, true, config?.abortSignal);
      // The guard keeps the blockhash of what it only signs, so each lifetime still holds.
      const merged = signed.map((transaction, i) => Object.freeze({ ...transactions[i], ...transaction }));
      return /** @type {(Transaction & TransactionWithinSizeLimit & TransactionWithLifetime)[]} */ (merged);
    },

    async signTransactions(transactions, config) {
      const signed = await sign(transactions, false, config?.abortSignal);
      if (signed.some(({ messageBytes }, i) => !isSame(messageBytes, transactions[i].messageBytes))) {
        throw new GuardError({ status: "signed", message: SIGNED_BEFORE });
      }
      return signed.map(({ signatures }) => ({ [wallet]: signatureBytes(signatures[wallet] ?? new Uint8Array()) }));
    },

    signMessages: (messages, config) =>
      Promise.all(
        messages.map(async ({ content }) => ({
          [wallet]: signatureBytes(await client.signMessage(content, config?.abortSignal)),
        })),
      ),
  };
  return Object.freeze(signer);
}
