// The shop as an MCP server: on stdio, or with --http on a loopback port that it prints.
import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { Shop, WRITE_PATHS } from '../shared/careful-shop.mjs';
import { TOOLS } from '../shared/task.mjs';

function createServer() {
  const server = new McpServer({ name: 'shop', version: '1.0.0' });
  const shop = new Shop();
  for (const { name, description, parameters } of TOOLS) {
    const writes = name in WRITE_PATHS;
    /** @type {Record<string, z.ZodType<any>>} */
    const inputSchema = Object.fromEntries(Object.entries(parameters.properties).map(([field, { type }]) => [field, z[type]()]));
    if (writes) inputSchema.idempotency_key = z.string().optional();
    const annotations = { readOnlyHint: !writes, idempotentHint: !writes };

    server.registerTool(name, { description, inputSchema, annotations }, async ({ idempotency_key, ...args }) => ({
      content: [{ type: 'text', text: JSON.stringify(await shop.call(name, args, idempotency_key)) }],
    }));
  }
  return server;
}

async function serveHTTP() {
  const http = await import('node:http');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  /** @type {Map<unknown, InstanceType<typeof StreamableHTTPServerTransport>>} */
  const sessions = new Map();

  async function open() {
    const id = randomUUID();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    sessions.set(id, transport);
    transport.onclose = () => sessions.delete(id);
    await createServer().connect(transport);
    return transport;
  }

  const listener = http.createServer(async (request, response) => {
    // This server sends nothing unasked, so it offers no standing stream.
    if (request.method === 'GET') return response.writeHead(405, { allow: 'POST, DELETE' }).end();
    const id = request.headers['mcp-session-id'];
    const transport = id ? sessions.get(id) : await open();
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  });
  listener.listen(0, '127.0.0.1', () => {
    const { port } = /** @type {import('node:net').AddressInfo} */ (listener.address());
    console.log(`export MCP_URL=http://127.0.0.1:${port}/mcp`);
  });
}

if (process.argv.includes('--http')) {
  await serveHTTP();
} else {
  // Once the client is gone, a call that is still retrying must not keep this process alive.
  process.stdin.on('end', () => process.exit());
  await createServer().connect(new StdioServerTransport());
}
