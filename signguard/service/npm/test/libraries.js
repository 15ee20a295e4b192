// A Go test runs this against the built service and a local chain, with the package installed from its archive.
// The policy lets 0.1 SOL go with nobody asked, caps a payment at 1 SOL, and has floors where they are possible.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { AnchorProvider } from "@coral-xyz/anchor";
import { VaultSigner } from "@solana/keychain-vault";
import * as kit from "@solana/kit";
import * as web3 from "@solana/web3.js";
import { ApprovalPending, GuardError, Refusal, connect } from "signsafe";
import { createSigner } from "signsafe/kit";
import { createWallet } from "signsafe/web3";
import { SolanaAgentKit, signOrSendTX } from "solana-agent-kit";

const { RPC_URL = "", APPROVE = "", SIGNSAFE_URL = "", SIGNSAFE_CREDENTIAL_FILE = "" } = process.env;
const credential = readFileSync(SIGNSAFE_CREDENTIAL_FILE, "utf8").trim();
const SOL = web3.LAMPORTS_PER_SOL;
const connection = new web3.Connection(RPC_URL, "confirmed");
const rpc = kit.createSolanaRpc(RPC_URL);
const signer = await createSigner();
const wallet = await createWallet();

const stranger = () => web3.Keypair.generate().publicKey;
const signIn = (domain = "app.example") =>
  Buffer.from(`${domain} wants you to sign in with your Solana account:\n${signer.address}`);

/** @param {string} proposal */
function approve(proposal) {
  const [command, ...args] = JSON.parse(APPROVE);
  execFileSync(command, [...args, proposal]);
}

/** @type {(to: web3.PublicKey, lamports: number) => web3.TransactionInstruction} */
const transfer = (to, lamports) => web3.SystemProgram.transfer({ fromPubkey: wallet.publicKey, toPubkey: to, lamports });

/** @type {(to: web3.PublicKey, lamports: number) => Promise<web3.Transaction>} */
const legacy = async (to, lamports) =>
  new web3.Transaction(await connection.getLatestBlockhash()).add(transfer(to, lamports));

/** @type {(to: web3.PublicKey, lamports: number) => Promise<web3.VersionedTransaction>} */
async function versioned(to, lamports) {
  const { blockhash: recentBlockhash } = await connection.getLatestBlockhash();
  const parts = { payerKey: wallet.publicKey, recentBlockhash, instructions: [transfer(to, lamports)] };
  return new web3.VersionedTransaction(new web3.TransactionMessage(parts).compileToV0Message());
}

/** @type {(payer: kit.TransactionSigner, to: web3.PublicKey, lamports: number) => Promise<void>} */
async function payWithKit(payer, to, lamports) {
  const { value: lifetime } = await rpc.getLatestBlockhash().send();
  const instruction = {
    programAddress: kit.address(web3.SystemProgram.programId.toBase58()),
    accounts: [
      { address: payer.address, role: kit.AccountRole.WRITABLE_SIGNER },
      { address: kit.address(to.toBase58()), role: kit.AccountRole.WRITABLE },
    ],
    data: transfer(to, lamports).data,
  };
  const signed = await kit.signTransactionMessageWithSigners(
    kit.pipe(
      kit.createTransactionMessage({ version: 0 }),
      (message) => kit.setTransactionMessageFeePayerSigner(payer, message),
      (message) => kit.setTransactionMessageLifetimeUsingBlockhash(lifetime, message),
      (message) => kit.appendTransactionMessageInstruction(instruction, message),
    ),
  );
  assert.deepEqual(signed.lifetimeConstraint, lifetime);
  await kit.sendTransactionWithoutConfirmingFactory({ rpc })(signed, { commitment: "confirmed" });
}

/** @type {(to: web3.PublicKey, lamports: number) => Promise<void>} */
const assertPaid = async (to, lamports) => assert.equal(await connection.getBalance(to), lamports);

/** @param {string} code */
const refusedAs = (code) => (/** @type {unknown} */ error) => error instanceof Refusal && error.has(code);

test("kit pays, and an intent bounds it", async () => {
  const to = stranger();
  await payWithKit(signer, to, 0.01 * SOL);
  const bounded = signer.withIntent({ spend: { SOL: "0.02" }, to: [to.toBase58()] });
  await payWithKit(bounded, to, 0.02 * SOL);
  await assert.rejects(payWithKit(bounded, to, 0.05 * SOL), refusedAs("spend_exceeded"));
  await assert.rejects(payWithKit(bounded, stranger(), 0.02 * SOL), refusedAs("recipient_not_allowed"));
  await assert.rejects(payWithKit(signer, to, 5 * SOL), refusedAs("cap_exceeded"));
  // @ts-expect-error A misspelt bound must not be dropped.
  await assert.rejects(payWithKit(signer.withIntent({ spends: {} }), to, 1), refusedAs("invalid_arguments"));
  await assertPaid(to, 0.03 * SOL);
});

test("an idempotency key in the service's own spelling is not lost", async () => {
  const to = stranger();
  const keyed = /** @type {import("signsafe").Intent} */ ({ idempotency_key: "rent" });
  for (let i = 0; i < 2; i++) {
    await wallet.withIntent(keyed).sendTransaction(await legacy(to, 0.01 * SOL));
  }
  await assertPaid(to, 0.01 * SOL);
});

test("a retry on a newer blockhash gets no signature of the first message", async () => {
  const to = stranger();
  const keyed = signer.withIntent({ idempotencyKey: "lunch" });
  /** @param {web3.VersionedTransaction} transaction */
  const sign = (transaction) =>
    keyed.signTransactions([/** @type {never} */ (kit.getTransactionDecoder().decode(transaction.serialize()))]);
  const first = await versioned(to, 0.01 * SOL);
  const [signatures] = await sign(first);
  const unfloored = { address: signer.address, signTransactions: signer.signTransactions };
  await payWithKit(unfloored, stranger(), 0.01 * SOL); // this moves the chain on to a newer blockhash
  const retry = await sign(await versioned(to, 0.01 * SOL)).catch((error) => error);
  first.signatures[0] = signatures[signer.address];
  await connection.sendRawTransaction(first.serialize());
  assert.ok(retry instanceof GuardError && retry.status === "signed", inspect(retry));
});

test("only a listed sign-in is signed", async () => {
  const [signatures] = await signer.signMessages([kit.createSignableMessage(signIn())]);
  const key = await kit.getPublicKeyFromAddress(signer.address);
  assert.ok(await kit.verifySignature(key, signatures[signer.address], signIn()));
  assert.deepEqual(await wallet.signMessage(signIn()), signatures[signer.address]);
  await assert.rejects(wallet.signMessage(signIn("evil.example")), refusedAs("message_mismatch"));
  const message = (await versioned(stranger(), SOL)).message.serialize();
  await assert.rejects(wallet.signMessage(message), refusedAs("message_is_transaction"));
});

test("web3.js signs both kinds in place, with floors", async () => {
  for (const build of [legacy, versioned]) {
    const to = stranger();
    const transaction = await build(to, 0.01 * SOL);
    assert.equal(await wallet.signTransaction(transaction), transaction);
    const sent = transaction.serialize();
    assert.ok(web3.VersionedTransaction.deserialize(sent).message.compiledInstructions.length > 1);
    await connection.sendRawTransaction(sent);
    await assertPaid(to, 0.01 * SOL);
  }
});

test("Anchor signs a batch, and keeps another signer's signature", async () => {
  const provider = new AnchorProvider(connection, wallet, {});
  const to = stranger();
  const batch = [await legacy(to, 0.01 * SOL), await legacy(to, 0.02 * SOL)];
  for (const transaction of await provider.wallet.signAllTransactions(batch)) {
    await connection.sendRawTransaction(transaction.serialize());
  }
  await assertPaid(to, 0.03 * SOL);

  // The local chain has no WebSocket, on which web3.js would wait for the confirmation.
  connection.confirmTransaction = async () => ({ context: { slot: 0 }, value: { err: null } });
  const account = web3.Keypair.generate();
  const create = web3.SystemProgram.createAccount({
    fromPubkey: wallet.publicKey,
    newAccountPubkey: account.publicKey,
    lamports: 0.01 * SOL,
    space: 0,
    programId: web3.SystemProgram.programId,
  });
  await provider.sendAndConfirm(new web3.Transaction().add(create), [account]);
  await assertPaid(account.publicKey, 0.01 * SOL);
});

test("Agent Kit sends through the guard", async () => {
  const agent = new SolanaAgentKit(wallet, RPC_URL, {});
  const to = stranger();
  assert.match(String(await signOrSendTX(agent, await versioned(to, 0.01 * SOL))), /^\w{80,}$/);
  await signOrSendTX(agent, new web3.Transaction().add(transfer(to, 0.02 * SOL)));
  await assert.rejects(signOrSendTX(agent, await versioned(to, 5 * SOL)), refusedAs("cap_exceeded"));
  await assertPaid(to, 0.03 * SOL);
});

test("a pending payment is confirmed once it is approved, or is cancelled", async () => {
  const to = stranger();
  const pending = await wallet.sendTransaction(await legacy(to, 0.5 * SOL)).catch((error) => error);
  assert.ok(pending instanceof ApprovalPending);
  await assert.rejects(wallet.client.confirm(pending.proposal), ApprovalPending);
  approve(pending.proposal);
  assert.ok((await wallet.client.status(pending.proposal, 30)).approved);
  await wallet.client.confirm(pending.proposal);
  await assert.rejects(wallet.client.cancel(pending.proposal), GuardError);

  const unwanted = await wallet.sendTransaction(await legacy(to, 0.6 * SOL)).catch((error) => error);
  await wallet.client.cancel(unwanted.proposal);
  await assert.rejects(wallet.client.confirm(unwanted.proposal), refusedAs("proposal_invalid"));
  await assertPaid(to, 0.5 * SOL);
});

test("solana-keychain pays, logs in, and collects an approval once", async () => {
  const config = { vaultAddr: SIGNSAFE_URL, vaultToken: credential, keyName: "wallet", publicKey: signer.address };
  const vault = new VaultSigner(config);
  // It is built on an older kit, whose types differ in their brands alone.
  const payer = /** @type {kit.TransactionPartialSigner} */ (/** @type {unknown} */ (vault));
  assert.ok(await vault.isAvailable());
  const [signatures] = await vault.signMessages([{ content: signIn(), signatures: {} }]);
  assert.deepEqual(Object.values(signatures), [await wallet.signMessage(signIn())]);
  const to = stranger();
  await assert.rejects(payWithKit(payer, to, 5 * SOL), (error) => /cap_exceeded/.test(inspect(error)));

  const asked = inspect(await payWithKit(payer, to, 0.5 * SOL).catch((error) => error));
  assert.match(asked, /can't wait for a person/);
  await payWithKit(payer, to, 0.01 * SOL); // this also moves the chain on to a newer blockhash
  approve(/approve ([0-9a-f]{64})/.exec(asked)?.[1] ?? "");
  await payWithKit(payer, to, 0.5 * SOL);
  await assert.rejects(payWithKit(payer, to, 0.5 * SOL), (error) => /approval_required/.test(inspect(error)));
  await assertPaid(to, 0.51 * SOL);
});

test("the credential is never shown, nor sent in the clear", async () => {
  assert.ok(!inspect([signer, wallet], { depth: 9, showHidden: true }).includes(credential));
  await assert.rejects(connect({ url: "http://signer.invalid" }), /https/);
  await assert.rejects(connect({ credential: "wrong" }), refusedAs("identity_not_allowed"));
});
