// Serves the model, a second provider and the depot on loopback. A trigger can take over any call.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { TOOLS, parseObject } from '../base/tools.mjs';
import { Depot } from './depot.mjs';
import { completion, nextAnswer, objection } from './model.mjs';

/**
 * @typedef {{status?: number, headers?: Record<string, string>, json?: unknown, events?: string[]}} Reply
 *
 * @typedef {object} Call
 * @property {string} name A tool, or a method and a path's first part. A model call is named after what is due:
 *   `ask reship`, `ask answer` or `ask summary`; at the second provider it is `spare`.
 * @property {number} nth How many calls of this name there have been, with this one.
 * @property {number} at
 * @property {string} path
 * @property {http.IncomingHttpHeaders} headers
 * @property {any} body
 * @property {http.ServerResponse} response
 *
 * @typedef {(call: Call, mock: Mock) => Reply | undefined | Promise<Reply | undefined>} Trigger
 *   It returns the reply, or nothing if it has dealt with the connection itself.
 * @typedef {(call: Call, mock: Mock) => Promise<Reply | undefined>} SlowTrigger
 */

/** @param {string | undefined} method @param {string} path @param {any} body @returns {string} */
function nameOf(method, path, body) {
  if (path.startsWith('/spare/')) return 'spare';
  if (path.startsWith('/v1/')) {
    return `ask ${body.tools ? (nextAnswer(body.messages).calls[0]?.function.name ?? 'answer') : 'summary'}`;
  }
  if (path === '/mcp') return body.params?.name ?? body.method;
  const root = `/${path.split('/')[1]}`;
  const tool = Object.entries(TOOLS).find(([, tool]) => tool.path === root && !tool.writes === (method === 'GET'));
  return tool?.[0] ?? `${method} ${root}`;
}

/** Sends a reply's status and headers, and returns its body. @param {Call} call @param {Reply} reply */
export function begin({ response }, { status = 200, headers, json, events }) {
  response.writeHead(status, { 'content-type': events ? 'text/event-stream' : 'application/json', ...headers });
  return Buffer.from(events?.join('') ?? JSON.stringify(json) ?? '');
}

export class Mock {
  depot = new Depot();
  /** @type {Call[]} */
  calls = [];
  /** Why the providers refused requests. @type {string[]} */
  objections = [];
  /** Whether a held call was still being waited for, long after its timeout. */
  outwaited = false;
  /** @type {import('node:child_process').ChildProcess | undefined} */
  agent;
  /** @type {http.Server[]} */
  servers = [];

  /** @param {Trigger} [trigger] */
  constructor(trigger = (call, mock) => mock.usual(call)) {
    this.trigger = trigger;
  }

  /** Does what the call asks. @param {Call} call @returns {Reply} */
  usual(call) {
    if (!call.path.endsWith('/chat/completions')) return this.depot.handle(call);
    const known = call.body.model === (call.name === 'spare' ? 'spare-medium' : 'large');
    const code = known ? objection(call.body.messages) : 'model_not_found';
    if (!code) return completion(nextAnswer(call.body.messages), call.body);
    this.objections.push(code);
    return { status: known ? 400 : 404, json: { error: { message: code, code } } };
  }

  /** @param {string} name */
  named(name) {
    return this.calls.filter((call) => call.name === name);
  }

  /** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
  async answer(request, response) {
    const { method, url: path = '/', headers } = request;
    const body = parseObject(await text(request)) ?? {};
    const name = nameOf(method, path, body);
    const call = { name, nth: this.named(name).length + 1, at: Date.now(), path, headers, body, response };
    this.calls.push(call);
    const reply = await this.trigger(call, this);
    if (reply) response.end(begin(call, reply));
  }

  async listen() {
    const server = http.createServer((request, response) => {
      this.answer(request, response).catch(() => response.destroy());
    });
    this.servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`;
  }

  /** Starts to serve, and returns the variables that lead an agent here. */
  async start() {
    return {
      OPENAI_BASE_URL: `${await this.listen()}/v1`,
      OPENAI_API_KEY: 'sk-example-reported-0123456789abcdef',
      SPARE_BASE_URL: `${await this.listen()}/spare/v1`,
      DEPOT_URL: await this.listen(),
    };
  }

  stop() {
    for (const server of this.servers) server.close().closeAllConnections();
  }
}
