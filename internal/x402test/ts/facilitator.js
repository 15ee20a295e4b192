// Serves the official facilitator's code on loopback, for both versions of x402.
// Its first line of input is {rpcUrl, key}, its first line of output is its port, and it ends with its input.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { createKeyPairSignerFromBytes } from "@solana/kit";
import { toFacilitatorSvmSigner } from "@x402/svm";
import { ExactSvmScheme } from "@x402/svm/exact/facilitator";
import { ExactSvmSchemeV1 } from "@x402/svm/exact/v1/facilitator";

/** @typedef {import("@x402/core/types").PaymentPayload} Payload */
/** @typedef {import("@x402/core/types").PaymentRequirements} Requirements */

const input = createInterface({ input: process.stdin });
input.on("close", () => process.exit(0));
const [line] = await once(input, "line");
/** @type {{rpcUrl: string, key: string}} */
const { rpcUrl, key } = JSON.parse(line);
const keyPair = await createKeyPairSignerFromBytes(Buffer.from(key, "base64"));
const signer = toFacilitatorSvmSigner(keyPair, { defaultRpcUrl: rpcUrl });
const current = new ExactSvmScheme(signer);
const first = new ExactSvmSchemeV1(signer);

const server = createServer(async (request, response) => {
  try {
    const { payload, requirements } = /** @type {{payload: Payload, requirements: Requirements}} */ (
      await json(request)
    );
    const scheme = payload.x402Version === 1 ? first : current;
    const step = request.url === "/settle" ? "settle" : "verify";
    response.end(JSON.stringify(await scheme[step](payload, requirements)));
  } catch (error) {
    response.end(JSON.stringify({ errorReason: String(error) }));
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
