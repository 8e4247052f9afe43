import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { accept, capabilities, info, makeCalls } from "./mcp-calls.mjs";
import { modes } from "./shared.mjs";

/**
 * @param {SSEClientTransport | StreamableHTTPClientTransport} transport
 * @param {string} [pin] a revision that has no handshake, and no ping
 */
async function over(transport, pin) {
  const client = new Client(info, { capabilities, versionNegotiation: { mode: pin ? { pin } : "legacy" } });
  client.setRequestHandler("elicitation/create", accept);
  await client.connect(transport);
  return makeCalls(client, () => (pin ? client.listTools() : client.ping()));
}

/** @param {string} url */
const streamable = (url) => new StreamableHTTPClientTransport(new URL(url));

export default modes({
  json: (url) => over(streamable(url)),
  resumable: (url) => over(streamable(url)),
  legacy: (url) => over(new SSEClientTransport(new URL(url))),
  stateless: (url) => over(streamable(url), "2026-07-28"),
});
