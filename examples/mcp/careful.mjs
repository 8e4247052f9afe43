// The careful version of agent.mjs. The client adds the key; the model never sees it.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { CallToolResultSchema, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { converse } from '../openai/converse.mjs';
import { WRITE_PATHS } from '../shared/careful-shop.mjs';
import { Failure } from '../shared/failure.mjs';
import { Job, main } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { createTransport } from './transport.mjs';

const PATIENCE = { timeout: 15_000 };
const service = new Service();
/** @type {Client | undefined} */
let client;

async function connect() {
  client = new Client({ name: 'refunds', version: '1.0.0' });
  await client.connect(createTransport(service.fetch), PATIENCE);
  // The listing carries the annotations that say which tools write.
  await client.listTools({}, PATIENCE);
  return client;
}

async function disconnect() {
  await client?.close();
  client = undefined;
}

/** @param {string} name @param {Record<string, any>} args @param {string} key */
async function call(name, args, key) {
  const params = { name, arguments: name in WRITE_PATHS ? { ...args, idempotency_key: key } : args };
  let reply;
  try {
    reply = await (client ?? (await connect())).callTool(params, undefined, PATIENCE);
  } catch (error) {
    // A dead server or an expired session is replaced at the next call. A slow
    // server is kept: it may be waiting out a Retry-After that a new one would not know.
    if (!(error instanceof McpError && error.code === ErrorCode.RequestTimeout)) await disconnect();
    throw error;
  }
  const { content, isError } = CallToolResultSchema.parse(reply);
  const text = content[0]?.type === 'text' ? content[0].text : '';
  if (isError) throw new Failure(text.slice(0, 200));
  return JSON.parse(text);
}

await main(() => connect().then(() => converse(new Job({ call }))).finally(disconnect));
