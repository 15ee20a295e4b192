import { PublicKey, Transaction, VersionedTransaction } from "@solana/web3.js";
import type { Client, Intent, Options } from "./client.js";
export type GuardedWallet = {
    readonly publicKey: PublicKey;
    readonly client: Client;
    withIntent(intent: Intent): GuardedWallet;
    signTransaction<T extends Transaction | VersionedTransaction>(transaction: T): Promise<T>;
    signAllTransactions<T extends Transaction | VersionedTransaction>(transactions: T[]): Promise<T[]>;
    signAndSendTransaction(transaction: Transaction | VersionedTransaction): Promise<{
        signature: string;
    }>;
    sendTransaction(transaction: Transaction | VersionedTransaction): Promise<string>;
    signMessage(message: Uint8Array): Promise<Uint8Array>;
};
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
export declare function createWallet(options?: Options): Promise<GuardedWallet>;
