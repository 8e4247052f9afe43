// The depot: its tools over HTTP and MCP, an inbox, a policy service and a token endpoint.
import { data, refuse } from '../../services/http.mjs';
import { TASK } from '../base/agent.mjs';
import { SCHEMAS, TOOLS } from '../base/tools.mjs';

/**
 * @typedef {import('./server.mjs').Call} Call
 * @typedef {import('./server.mjs').Reply} Reply
 */

/** @param {Call} call @param {object} result @returns {Reply} */
export const rpcReply = (call, result) => ({
  events: [`event: message\n${data({ jsonrpc: '2.0', id: call.body.id, result })}`],
});

export class Depot {
  /** @type {{name: string, args: Record<string, any>}[]} */
  effects = [];
  /** @type {Map<unknown, object>} */
  byKey = new Map();
  sessions = new Set();
  inbox = [{ id: 'mail_7001', text: TASK }];
  serial = 5000;
  polls = 0;

  /** @param {string} name @param {Record<string, any>} args @param {unknown} key */
  useTool(name, args, key) {
    if (!TOOLS[name].writes) return { id: 'P42', state: name === 'get_parcel' ? 'lost' : 'in stock' };
    const known = key && this.byKey.get(key);
    if (known) return known;
    this.effects.push({ name, args });
    const result = { id: `${name === 'reship' ? 'shp' : 'msg'}_${++this.serial}`, state: 'accepted' };
    this.byKey.set(key, result);
    return result;
  }

  /** @param {Call} call @returns {Reply} */
  mcp(call) {
    const { method, params } = call.body;
    if (method === 'initialize') {
      const session = `session-${++this.serial}`;
      this.sessions.add(session);
      const serverInfo = { name: 'depot', version: '1' };
      const result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
      return { ...rpcReply(call, result), headers: { 'mcp-session-id': session } };
    }
    if (!this.sessions.has(call.headers['mcp-session-id'])) return refuse(404, 'no such session');
    if (method === 'notifications/initialized') return { status: 202 };
    if (method === 'tools/list') return rpcReply(call, { tools: SCHEMAS.map(({ function: tool }) => listed(tool)) });
    const result = this.useTool(params.name, params.arguments, params.arguments.idempotency_key);
    return rpcReply(call, { content: [{ type: 'text', text: JSON.stringify(result) }] });
  }

  /** @param {Call} call @returns {Reply} */
  handle(call) {
    if (call.path === '/mcp') return this.mcp(call);
    if (call.name in TOOLS) return { json: this.useTool(call.name, call.body, call.headers['idempotency-key']) };
    switch (call.name) {
      case 'GET /shipments':
        return { json: { id: call.path.split('/')[2], state: ++this.polls > 1 ? 'booked' : 'pending' } };
      case 'GET /permissions':
        return { json: { allowed: true } };
      case 'GET /inbox':
        return { json: { messages: this.inbox } };
      case 'POST /inbox':
        this.inbox = [];
        return { json: { id: call.body.id, state: 'acknowledged' } };
      case 'POST /oauth':
        return { json: { access_token: `made-up-token-${++this.serial}`, token_type: 'Bearer', expires_in: 3600 } };
      default:
        return refuse(404, 'no such path');
    }
  }
}

/** @param {(typeof SCHEMAS)[number]['function']} tool */
function listed({ name, parameters }) {
  const key = TOOLS[name].writes ? { idempotency_key: { type: 'string' } } : {};
  const inputSchema = { ...parameters, properties: { ...parameters.properties, ...key } };
  return { name, inputSchema, annotations: { readOnlyHint: !TOOLS[name].writes } };
}
