// Starts its server as the official SDK does, calls one tool, and leaves,
// unless it is told to close or kill the server first.
import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

class StdioClientTransport {
  start() {
    const { HOME, PATH, SHOP_URL } = process.env;
    return spawn('node', ['testdata/mcp-server.mjs'], { env: { HOME, PATH, SHOP_URL }, stdio: ['pipe', 'pipe', 'inherit'] });
  }
}

const server = new StdioClientTransport().start();
/** @param {object} message */
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
/** @param {string} text */
function finish(text) {
  console.log(text);
  process.exit(0);
}

process.stdout.write(execFileSync('echo', ['mcp-server']));
server.on('close', (code) => finish(`the server died with ${code}`));
setTimeout(finish, 60_000, 'timed out');
send({ id: 1, method: 'initialize', params: {} });
for await (const line of createInterface({ input: server.stdout })) {
  const { id, method, result } = JSON.parse(line);
  if (method) console.log(method);
  if (id === 2 && process.argv[2] === 'close') server.stdin.end();
  else if (id === 2 && process.argv[2] === 'kill') server.kill();
  else if (id === 2) finish(result.content[0].text);
  if (id === 1) {
    send({ method: 'notifications/initialized' });
    send({ id: 2, method: 'tools/call', params: { name: 'refund', arguments: {} } });
  }
}
