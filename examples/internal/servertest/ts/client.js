// Drives one of the official TypeScript clients for the Go tests, which talk to it in lines of JSON.
// The first line is a Target. Each later one is a tool call's params, or the answer to a form.
import { createInterface } from "node:readline";

/**
 * @typedef {object} Target
 * @property {boolean} v1 whether to use the package named sdk, which speaks only the older protocol
 * @property {boolean} newest whether to negotiate the newest protocol
 * @property {boolean} forms whether to declare elicitation
 * @property {string} url empty for stdio
 * @property {string} credential
 * @property {string} command
 * @property {string} cwd
 * @property {Record<string, string>} env
 */

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const read = async () => JSON.parse((await lines.next()).value ?? "null");
/** @param {object} event */
const write = (event) => console.log(JSON.stringify(event));

/** @type {Target} */
const target = await read();
const info = { name: "test", version: "1" };
const capabilities = target.forms ? { elicitation: { form: {} } } : {};
const child = { command: target.command, cwd: target.cwd, env: target.env };
const http = { requestInit: { headers: { Authorization: `Bearer ${target.credential}` } } };

/** @param {{params: {message: string}}} request */
async function answer(request) {
  write({ form: request.params.message });
  const given = await read();
  if (given === null) throw new Error("the form was abandoned");
  return given;
}

async function connectV1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(info, { capabilities });
  if (target.forms) client.setRequestHandler(ElicitRequestSchema, answer);
  const transport = target.url ? new StreamableHTTPClientTransport(new URL(target.url), http) : new StdioClientTransport(child);
  await client.connect(transport);
  return { client, transport };
}

async function connectV2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(info, { capabilities, versionNegotiation: { mode: target.newest ? "auto" : "legacy" } });
  if (target.forms) client.setRequestHandler("elicitation/create", answer);
  const transport = target.url ? new StreamableHTTPClientTransport(new URL(target.url), http) : new StdioClientTransport(child);
  await client.connect(transport);
  return { client, transport };
}

const { client, transport } = await (target.v1 ? connectV1() : connectV2());
client.onerror = (error) => console.error(`client error: ${error}`);
const deliver = /** @type {(message: unknown, extra?: unknown) => void} */ (transport.onmessage);
transport.onmessage = (/** @type {unknown} */ message, /** @type {unknown} */ extra = undefined) => {
  console.log(JSON.stringify({ received: message }));
  deliver(message, extra);
};
await client.listTools(); // so that it checks results against their schemas
write({ result: {} });
for (let params; (params = await read()); ) {
  try {
    write({ result: await client.callTool(params) });
  } catch (error) {
    write({ error: String(error) });
  }
}
await client.close();
process.exit(0);
