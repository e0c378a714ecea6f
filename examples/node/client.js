// A client made from the .proto files alone, with TLS and a token. README.md says how to run it.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const PROTO_DIR = fileURLToPath(new URL("../../proto", import.meta.url));
const DEADLINE_MS = 60_000;

/** `link` is layerlab://TOKEN@HOST:PORT?..., and `certificate` is the server's, unless a public authority signed it. */
function connect(link, certificate) {
  const schema = protoLoader.loadSync("layerlab/v1/compute.proto", {
    includeDirs: [PROTO_DIR],
    longs: Number,
    enums: String,
    defaults: true,
  });
  const { ComputeService } = grpc.loadPackageDefinition(schema).layerlab.v1;
  const { host, username } = new URL(link);
  const client = new ComputeService(host, grpc.credentials.createSsl(certificate), {
    "grpc.max_receive_message_length": -1, // gRPC's own limit is 4 MB
  });
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${decodeURIComponent(username)}`);
  return {
    call: (method, request) =>
      promisify(client[method]).call(client, request, metadata, { deadline: Date.now() + DEADLINE_MS }),
    close: () => client.close(),
  };
}

/** A tensor is its elements row by row, as little-endian bytes. */
function encode(shape, numbers) {
  const data = Buffer.alloc(4 * numbers.length);
  numbers.forEach((number, i) => data.writeFloatLE(number, 4 * i));
  return { dtype: "DTYPE_FLOAT32", shape, data };
}

function decode({ shape, data }) {
  return { shape, values: Array.from({ length: data.length / 4 }, (_, i) => data.readFloatLE(4 * i)) };
}

/** Programs should test the reason, which is stable. The details are for people. */
function explain(error) {
  const [reason] = error.metadata.get("layerlab-reason");
  return `${grpc.status[error.code]}${reason ? ` (${reason})` : ""}: ${error.details}`;
}

function show(name, value) {
  console.log(`${name}: ${JSON.stringify(value)}`);
}

async function tour(lab) {
  const layers = [
    { linear: { weight: encode([2, 3], [1, 0, -1, 2, 1, 0]), bias: encode([2], [0.5, 0.5]) } },
    { activation: { kind: "ACTIVATION_KIND_RELU" } },
  ];
  const input = encode([2, 3], [1, 2, 3, 6, 5, 4]);

  show("parameters", (await lab.call("ParamCount", { layers })).total);
  show("output", decode((await lab.call("Forward", { layers, input })).output));

  const grads = await lab.call("Backward", { layers, input, gradOutput: encode([2, 2], [1, 1, 1, 1]) });
  show("grad input", decode(grads.gradInput));
  show("grad weight", decode(grads.gradParams[0]));
  show("grad bias", decode(grads.gradParams[1]));

  show("an input that is too short", await lab.call("Forward", { layers, input: encode([2], [1, 2]) }).catch(explain));
}

const link = process.env.LAYERLAB_ADDRESS ?? "";
const [certificateFile] = process.argv.slice(2);
if (!link.startsWith("layerlab://") || !URL.canParse(link)) {
  console.error("Set LAYERLAB_ADDRESS to an invitation link, then run: node client.js [CERTIFICATE.pem]");
  process.exit(2);
}

const lab = connect(link, certificateFile ? readFileSync(certificateFile) : null);
try {
  await tour(lab);
} catch (error) {
  console.error(error.metadata ? explain(error) : error);
  process.exitCode = 1;
} finally {
  lab.close();
}
