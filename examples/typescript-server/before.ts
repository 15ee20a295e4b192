// An MCP server that swaps, pays for requests and logs in. Compare before.ts with after.ts: only the signer differs.
// The SDK turns a thrown error into the tool's result, so a refusal or a pending approval reaches the user as it is.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as kit from "@solana/kit";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { ExactSvmScheme } from "@x402/svm/exact/client";
import { z } from "zod";

const { RPC_URL = "", API_URL = "", DATA_URL = "" } = process.env;
const signer = await kit.createKeyPairSignerFromBytes(kit.getBase58Encoder().encode(process.env.PRIVATE_KEY ?? ""));
const rpc = kit.createSolanaRpc(RPC_URL);
const server = new McpServer({ name: "trader", version: "1.0.0" });

const say = (text: string) => ({ content: [{ type: "text" as const, text }] });

async function post(path: string, body: object): Promise<Record<string, string>> {
  const response = await fetch(API_URL + path, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) {
    throw new Error(`The exchange answered ${response.status}.`);
  }
  return (await response.json()) as Record<string, string>;
}

server.registerTool(
  "swap",
  { description: "Sells SOL for at least that much USDC.", inputSchema: { sol: z.string(), usdc: z.string() } },
  async ({ sol, usdc }) => {
    const quote = await post("/swap", { wallet: signer.address, sol, usdc });
    const transaction = kit.getTransactionDecoder().decode(kit.getBase64Encoder().encode(quote.transaction));
    const signed = await kit.signTransactionWithSigners([signer], transaction);
    const encoded = kit.getBase64EncodedWireTransaction(signed);
    const id = await rpc.sendTransaction(encoded, { encoding: "base64", preflightCommitment: "confirmed" }).send();
    return say(`Sent ${id}.`);
  },
);

server.registerTool("market_report", { description: "Buys today's market report." }, async () => {
  const payer = new x402Client().register("solana:*", new ExactSvmScheme(signer, { rpcUrl: RPC_URL }));
  const response = await wrapFetchWithPayment(fetch, payer)(DATA_URL);
  return say(await response.text());
});

server.registerTool("login", { description: "Logs in to the exchange." }, async () => {
  const { challenge } = await post("/challenge", { wallet: signer.address });
  const [signatures] = await signer.signMessages([kit.createSignableMessage(challenge)]);
  const { name } = await post("/login", { signature: kit.getBase58Decoder().decode(signatures[signer.address]) });
  return say(`Logged in as ${name}.`);
});

await server.connect(new StdioServerTransport());
