/**
 * @typedef {object} Violation One broken rule.
 * @property {string} code Its spelling never changes, as in "spend_exceeded".
 * @property {string} message
 * @property {string} [asset] The mint that limit and actual count, in base units.
 * @property {string} [limit]
 * @property {string} [actual]
 * @property {string} [account] The account, recipient or program at fault.
 */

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
export class GuardError extends Error {
  /**
   * @param {Result} result
   * @param {ErrorOptions} [options]
   */
  constructor(result, options) {
    super(result.message, options);
    this.name = "GuardError";
    this.result = result;
    this.status = result.status;
    /** @type {Violation[]} */
    this.violations = result.violations ?? [];
  }

  /**
   * Reports whether any violation has this code.
   * @param {string} code
   */
  has(code) {
    return this.violations.some((violation) => violation.code === code);
  }
}

/** Nothing was signed, and the violations say why. */
export class Refusal extends GuardError {
  /** @param {Result} result */
  constructor(result) {
    super(result);
    this.name = "Refusal";
  }
}

/** A person must approve first. The message says what they would approve and how, so pass it on to the user. */
export class ApprovalPending extends GuardError {
  /** @param {Result} result */
  constructor(result) {
    super(result);
    this.name = "ApprovalPending";
    this.proposal = result.proposal ?? "";
    this.message = [result.preview, result.message].filter(Boolean).join("\n");
  }
}
