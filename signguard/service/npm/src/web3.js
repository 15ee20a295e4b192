import { PublicKey, Transaction, VersionedTransaction } from "@solana/web3.js";
import { connect } from "./client.js";

/** @import { Client, Intent, Options } from "./client.js" */

/**
 * A wallet that Anchor's provider and Solana Agent Kit take. Like theirs, it signs a transaction in place and returns
 * it. The guard may add floors, so take the message from the transaction after signing, not before.
 * @typedef {{
 *   readonly publicKey: PublicKey,
 *   readonly client: Client,
 *   withIntent(intent: Intent): GuardedWallet,
 *   signTransaction<T extends Transaction | VersionedTransaction>(transaction: T): Promise<T>,
 *   signAllTransactions<T extends Transaction | VersionedTransaction>(transactions: T[]): Promise<T[]>,
 *   signAndSendTransaction(transaction: Transaction | VersionedTransaction): Promise<{ signature: string }>,
 *   sendTransaction(transaction: Transaction | VersionedTransaction): Promise<string>,
 *   signMessage(message: Uint8Array): Promise<Uint8Array>,
 * }} GuardedWallet
 */

/**
 * Connects to the service, and returns its wallet.
 * @param {Options} [options]
 * @returns {Promise<GuardedWallet>}
 */
export async function createWallet(options) {
  return walletOf(await connect(options));
}

/**
 * @param {Client} client
 * @param {Intent} [intent]
 * @returns {GuardedWallet}
 */
function walletOf(client, intent) {
  const publicKey = new PublicKey(client.address);

  /** @type {GuardedWallet} */
  const wallet = {
    publicKey,
    client,
    withIntent: (declared) => walletOf(client, declared),
    signMessage: (message) => client.signMessage(message),
    signTransaction: async (transaction) => (await wallet.signAllTransactions([transaction]))[0],
    signAndSendTransaction: async (transaction) => ({ signature: await wallet.sendTransaction(transaction) }),

    async signAllTransactions(transactions) {
      const encoded = transactions.map((transaction) => encode(transaction, publicKey));
      const signed = await client.sign(encoded, intent, { floors: true });
      signed.forEach((bytes, i) => replace(transactions[i], bytes));
      return transactions;
    },

    async sendTransaction(transaction) {
      if (!isVersioned(transaction)) {
        transaction.recentBlockhash ??= PublicKey.default.toBase58(); // the guard gives what it sends a new one
      }
      const { signature = "" } = await client.send([encode(transaction, publicKey)], intent);
      return signature;
    },
  };
  return wallet;
}

/**
 * Goes by shape, since a program may have several copies of web3.js.
 * @param {Transaction | VersionedTransaction} transaction
 * @returns {transaction is VersionedTransaction}
 */
const isVersioned = (transaction) => "version" in transaction;

/**
 * @param {Transaction | VersionedTransaction} transaction
 * @param {PublicKey} wallet
 */
function encode(transaction, wallet) {
  if (isVersioned(transaction)) {
    return transaction.serialize();
  }
  transaction.feePayer ??= transaction.signatures[0]?.publicKey ?? wallet;
  return transaction.serialize({ requireAllSignatures: false, verifySignatures: false });
}

/**
 * Makes a transaction the one that the guard signed.
 * @param {Transaction | VersionedTransaction} transaction
 * @param {Uint8Array} bytes
 */
function replace(transaction, bytes) {
  if (isVersioned(transaction)) {
    Object.assign(transaction, VersionedTransaction.deserialize(bytes));
    return;
  }
  const { lastValidBlockHeight } = transaction;
  Object.assign(transaction, Transaction.from(bytes), { lastValidBlockHeight });
}
