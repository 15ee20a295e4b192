import { ApprovalPending, GuardError, Refusal } from "./errors.js";
export { ApprovalPending, GuardError, Refusal };
export type Result = import("./errors.js").Result;
export type Violation = import("./errors.js").Violation;
export type Options = import("./transport.js").Options;
export type Intent = {
    /**
     * The most that may leave, in whole tokens, as in { SOL: "0.5" }.
     */
    spend?: Record<string, string>;
    /**
     * The least that must arrive. Nothing else guards a swap's price.
     */
    receive?: Record<string, string>;
    /**
     * The only wallets that may be paid.
     */
    to?: string[];
    /**
     * All that programs may do for the wallet, such as "swap".
     */
    actions?: string[];
    /**
     * A retry with the same key gets the first result, and pays nothing more.
     */
    idempotencyKey?: string;
};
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
export declare function connect(options?: Options): Promise<Client>;
/** The service's routes, on transactions as bytes. Get one from {@link connect}. */
export declare class Client {
    #private;
    address: string;
    cluster: string;
    /**
     * @param {import("./transport.js").Transport} transport
     * @param {string} address
     * @param {string} cluster
     */
    constructor(transport: import("./transport.js").Transport, address: string, cluster: string);
    /**
     * Returns the transactions signed, all or none. With floors, the guard may add instructions that hold them to the
     * intent on the chain. After an {@link ApprovalPending}, call again once it is approved; a newer blockhash will do.
     * @param {readonly ArrayLike<number>[]} transactions
     * @param {Intent} [intent]
     * @param {{ floors?: boolean, signal?: AbortSignal }} [options]
     * @returns {Promise<Uint8Array[]>}
     */
    sign(transactions: readonly ArrayLike<number>[], intent?: Intent, { floors, signal }?: {
        floors?: boolean;
        signal?: AbortSignal;
    }): Promise<Uint8Array[]>;
    /**
     * Signs and sends, and returns once all have landed. After an {@link ApprovalPending}, use {@link Client.confirm},
     * or with executeOnApproval wait for the outcome with {@link Client.status}.
     * @param {readonly ArrayLike<number>[]} transactions
     * @param {Intent} [intent]
     * @param {{ sequential?: boolean, priorityFee?: boolean, executeOnApproval?: boolean, signal?: AbortSignal }} [options]
     */
    send(transactions: readonly ArrayLike<number>[], intent?: Intent, { sequential, priorityFee, executeOnApproval, signal }?: {
        sequential?: boolean;
        priorityFee?: boolean;
        executeOnApproval?: boolean;
        signal?: AbortSignal;
    }): Promise<import("./errors.js").Result>;
    /**
     * Signs a text that the operator lists for this identity, and returns the signature's 64 bytes.
     * @param {ArrayLike<number>} message
     * @param {AbortSignal} [signal]
     */
    signMessage(message: ArrayLike<number>, signal?: AbortSignal): Promise<Uint8Array<ArrayBuffer>>;
    /**
     * Says what became of a proposal. It waits up to that many seconds, and at most 45, for an approval or an outcome.
     * @param {string} proposal
     */
    status(proposal: string, waitSeconds?: number): Promise<import("./errors.js").Result>;
    /**
     * Executes a proposal that has been approved.
     * @param {string} proposal
     * @param {string} [token] The pending result's, where the policy approves by token.
     */
    confirm(proposal: string, token?: string): Promise<import("./errors.js").Result>;
    /**
     * Withdraws a proposal. It throws if that has been paid, or still may be.
     * @param {string} proposal
     */
    cancel(proposal: string): Promise<void>;
}
