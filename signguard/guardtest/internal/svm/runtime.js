// Drives LiteSVM for the Go package beside it: one JSON request per line on
// stdin, one JSON reply per line on stdout. It ends when stdin does, so it
// can't outlive its parent. Bytes travel as base64 and u64s as decimal strings.
"use strict";

const readline = require("node:readline");
const lite = require("litesvm/dist/internal.js");

/** @typedef {{lamports: string, owner: string, data: string | null, executable: boolean}} Account */

const RENT_EXEMPT_EPOCH = 2n ** 64n - 1n;

// Signatures, blockhashes and replays are the Go side's job.
const svm = new lite.LiteSvm();
svm.setSigverify(false);
svm.setBlockhashCheck(false);
svm.setTransactionHistory(0n);
svm.withNativeMints();

/** @param {string | null} text */
const bytes = (text) => Buffer.from(text ?? "", "base64");

/** @param {Uint8Array} data */
const base64 = (data) => Buffer.from(data).toString("base64");

/**
 * @param {lite.Account} account
 * @param {Uint8Array} data
 * @returns {Account}
 */
function describe(account, data = account.data()) {
  return {
    lamports: String(account.lamports()),
    owner: base64(account.owner()),
    data: base64(data),
    executable: account.executable(),
  };
}

/** @param {lite.AddressAndAccount} entry */
const describeEntry = (entry) => ({ address: base64(entry.address), account: describe(entry.account()) });

/**
 * Turns Rust's debug form of a transaction error into the JSON that a node sends.
 * @param {string} text
 * @returns {unknown}
 */
function nodeError(text) {
  let m;
  if ((m = /^InstructionError\((\d+), (.*)\)$/s.exec(text))) return { InstructionError: [Number(m[1]), nodeError(m[2])] };
  if ((m = /^(\w+)\((\d+)\)$/.exec(text))) return { [m[1]]: Number(m[2]) };
  if ((m = /^(\w+) \{ account_index: (\d+) \}$/.exec(text))) return { [m[1]]: { account_index: Number(m[2]) } };
  return text;
}

/** @param {lite.TransactionMetadata | lite.SimulatedTransactionInfo | lite.FailedTransactionMetadata} result */
function outcome(result) {
  const meta = result instanceof lite.TransactionMetadata ? result : result.meta();
  // The binding has no getters for these two, nor for the names of errors.
  const totals = /fee: (\d+), loaded_accounts_data_size: (\d+) \}\)?$/.exec(meta.toString());
  if (!totals) throw new Error("the runtime reported no fee");
  let err = null;
  if (result instanceof lite.FailedTransactionMetadata) {
    const text = /err: (.*?), meta: TransactionMetadata/s.exec(result.toString());
    if (!text) throw new Error("the runtime reported a failure without its cause");
    err = nodeError(text[1]);
  }
  return {
    err,
    fee: totals[1],
    loadedBytes: Number(totals[2]),
    units: Number(meta.computeUnitsConsumed()),
    logs: meta.logs(),
    returnProgram: base64(meta.returnData().programId()),
    returnData: base64(meta.returnData().data()),
    inner: meta.innerInstructions().map((calls) =>
      calls.map((call) => ({
        program: call.instruction().programIdIndex(),
        accounts: base64(call.instruction().accounts()),
        data: base64(call.instruction().data()),
        stackHeight: call.stackHeight(),
      })),
    ),
    written: result instanceof lite.SimulatedTransactionInfo ? result.postAccounts().map(describeEntry) : [],
  };
}

/**
 * The code last sent for each program. Most transactions name the same few programs,
 * and encoding their code again would take longer than running them.
 * @type {Map<string, Buffer>}
 */
const sentCode = new Map();

/**
 * @param {string} address
 * @returns {(Account & {sameCode?: boolean}) | null}
 */
function get(address) {
  const account = svm.getAccount(bytes(address));
  if (!account || account.lamports() === 0n) return null;
  const data = account.data();
  if (!account.executable()) return describe(account, data);
  if (sentCode.get(address)?.equals(data)) return { ...describe(account, new Uint8Array()), sameCode: true };
  sentCode.set(address, Buffer.from(data));
  return describe(account, data);
}

/** @type {Record<string, (args: any) => unknown>} */
const operations = {
  /** @param {string[]} addresses */
  get: (addresses) => addresses.map(get),

  /** @param {{address: string, account: Account}} args */
  set: ({ address, account: a }) =>
    svm.setAccount(
      bytes(address),
      new lite.Account(BigInt(a.lamports), bytes(a.data), bytes(a.owner), a.executable, RENT_EXEMPT_EPOCH),
    ),

  /** @param {{program: string, offset: number, match: string}} args */
  find: ({ program, offset, match }) => {
    const want = bytes(match);
    return svm
      .getProgramAccounts(bytes(program))
      .filter((entry) => want.equals(entry.account().data().subarray(offset, offset + want.length)))
      .map((entry) => base64(entry.address));
  },

  /** @param {{address: string, elf: string}} args */
  deploy: ({ address, elf }) => svm.addProgram(bytes(address), bytes(elf)),

  /** @param {number} size */
  rent: (size) => String(svm.minimumBalanceForRentExemption(BigInt(size))),

  /** @param {{slot: number, epoch: number, time: number}} args */
  clock: ({ slot, epoch, time }) => {
    const clock = svm.getClock();
    if (clock.epoch !== BigInt(epoch)) clock.epochStartTimestamp = BigInt(time);
    clock.slot = BigInt(slot);
    clock.epoch = BigInt(epoch);
    clock.leaderScheduleEpoch = BigInt(epoch + 1);
    clock.unixTimestamp = BigInt(time);
    svm.setClock(clock);
    svm.expireBlockhash();
  },

  /** @param {string} tx */
  simulate: (tx) => outcome(svm.simulateVersionedTransaction(bytes(tx))),

  /** @param {string} tx */
  execute: (tx) => outcome(svm.sendVersionedTransaction(bytes(tx))),
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let reply;
  try {
    const { op, args } = JSON.parse(line);
    reply = { result: operations[op](args) ?? null };
  } catch (error) {
    reply = { error: String(error) };
  }
  process.stdout.write(JSON.stringify(reply) + "\n");
});
