/**
 * @typedef {object} Violation One broken rule.
 * @property {string} code Its spelling never changes, as in "spend_exceeded".
 * @property {string} message
 * @property {string} [asset] The mint that limit and actual count, in base units.
 * @property {string} [limit]
 * @property {string} [actual]
 * @property {string} [account] The account, recipient or program at fault.
 */
export type Violation = {
    /**
     * Its spelling never changes, as in "spend_exceeded".
     */
    code: string;
    message: string;
    /**
     * The mint that limit and actual count, in base units.
     */
    asset?: string;
    limit?: string;
    actual?: string;
    /**
     * The account, recipient or program at fault.
     */
    account?: string;
};
export type Result = {
    status: "refused" | "pending" | "signed" | "landed" | "failed" | "unknown";
    /**
     * What happened and what to do next, for a model or a person.
     */
    message: string;
    signature?: string;
    /**
     * The signed transactions, in base64.
     */
    signed?: string[];
    proposal?: string;
    violations?: Violation[];
    /**
     * The simulated effects, in words.
     */
    preview?: string;
    outcomes?: {
        status: string;
        signature?: string;
        error?: string;
    }[];
    expires?: string;
    approved?: boolean;
    token?: string;
};
/**
 * @typedef {object} Result What the service says of a request.
 * @property {"refused" | "pending" | "signed" | "landed" | "failed" | "unknown"} status
 * @property {string} message What happened and what to do next, for a model or a person.
 * @property {string} [signature]
 * @property {string[]} [signed] The signed transactions, in base64.
 * @property {string} [proposal]
 * @property {Violation[]} [violations]
 * @property {string} [preview] The simulated effects, in words.
 * @property {{ status: string, signature?: string, error?: string }[]} [outcomes]
 * @property {string} [expires]
 * @property {boolean} [approved]
 * @property {string} [token]
 */
/** A request did not end as asked. Unless this is of a subclass, something was or may have been signed. */
export declare class GuardError extends Error {
    result: Result;
    status: "failed" | "landed" | "pending" | "refused" | "signed" | "unknown";
    /** @type {Violation[]} */
    violations: Violation[];
    /**
     * @param {Result} result
     * @param {ErrorOptions} [options]
     */
    constructor(result: Result, options?: ErrorOptions);
    /**
     * Reports whether any violation has this code.
     * @param {string} code
     */
    has(code: string): boolean;
}
/** Nothing was signed, and the violations say why. */
export declare class Refusal extends GuardError {
    /** @param {Result} result */
    constructor(result: Result);
}
/** A person must approve first. The message says what they would approve and how, so pass it on to the user. */
export declare class ApprovalPending extends GuardError {
    proposal: string;
    /** @param {Result} result */
    constructor(result: Result);
}
