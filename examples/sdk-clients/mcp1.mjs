import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { takeResult } from "@modelcontextprotocol/sdk/shared/responseMessage.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { accept, capabilities, info, makeCalls } from "./mcp-calls.mjs";
import { modes } from "./shared.mjs";

/** @param {SSEClientTransport | StreamableHTTPClientTransport} transport */
async function over(transport) {
  const client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, accept);
  await client.connect(transport);
  const asTask = () => takeResult(client.experimental.tasks.callToolStream({ name: "export" }, undefined, { task: {} }));
  return makeCalls(client, () => client.ping(), asTask);
}

/** @param {string} url */
const streamable = (url) => over(new StreamableHTTPClientTransport(new URL(url)));

export default modes({
  json: streamable,
  resumable: streamable,
  legacy: (url) => over(new SSEClientTransport(new URL(url))),
});
