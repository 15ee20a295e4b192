import type { MessagePartialSigner, TransactionModifyingSigner, TransactionPartialSigner } from "@solana/kit";
import type { Client, Intent, Options } from "./client.js";
export type GuardedSigner = TransactionModifyingSigner & TransactionPartialSigner & MessagePartialSigner & {
    readonly client: Client;
    withIntent(intent: Intent): GuardedSigner;
};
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
export declare function createSigner(options?: Options): Promise<GuardedSigner>;
