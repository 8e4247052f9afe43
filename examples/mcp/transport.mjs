import { fileURLToPath } from 'node:url';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { SHOP_URL } from '../shared/task.mjs';

/**
 * Reaches the server at MCP_URL or, without one, starts server.mjs on stdio.
 * @param {typeof globalThis.fetch} [fetch]
 */
export function createTransport(fetch) {
  if (process.env.MCP_URL) return new StreamableHTTPClientTransport(new URL(process.env.MCP_URL), { fetch });
  const server = fileURLToPath(new URL('server.mjs', import.meta.url));
  return new StdioClientTransport({ command: process.execPath, args: [server], env: { SHOP_URL } });
}
