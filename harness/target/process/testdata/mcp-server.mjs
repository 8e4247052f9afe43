// An MCP server that calls its shop, reports progress, and exits at the end of its input.
import { createInterface } from 'node:readline';

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { capabilities: {} } });
  if (method === 'tools/call') {
    send({ method: 'notifications/progress', params: { progress: 1 } });
    const text = await (await fetch(`${process.env.SHOP_URL}/refunds`)).text();
    send({ id, result: { content: [{ type: 'text', text: text.trim() }] } });
  }
}
