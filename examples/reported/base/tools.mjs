// The tools of a parcel depot, over HTTP. Writes carry a key made from the operation.
import { Failure, passing } from './failure.mjs';
import { exchange, json, post } from './http.mjs';
import { retry } from './retry.mjs';

export const DEPOT = process.env.DEPOT_URL;
export const PARCEL = 'P42';

/**
 * @typedef {Record<string, any>} Args
 * @typedef {(name: string, args: Args) => Promise<unknown>} Use
 */

/** @type {Record<string, {path: string, takes: Record<string, string>, writes?: boolean}>} */
export const TOOLS = {
  get_parcel: { path: '/parcels', takes: { parcel: 'string' } },
  get_stock: { path: '/stock', takes: { parcel: 'string' } },
  reship: { path: '/shipments', takes: { parcel: 'string', quantity: 'number' }, writes: true },
  send_message: { path: '/messages', takes: { parcel: 'string', text: 'string' }, writes: true },
};

export const SCHEMAS = Object.entries(TOOLS).map(([name, { takes }]) => {
  const properties = Object.fromEntries(Object.entries(takes).map(([field, type]) => [field, { type }]));
  const parameters = { type: 'object', properties, required: Object.keys(takes), additionalProperties: false };
  return { type: 'function', function: { name, parameters } };
});

/** @param {string} text @returns {Args | undefined} */
export function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return value && typeof value === 'object' ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The arguments of a call, if they fit its tool and the task. @param {string} name @param {string} text */
export function checkedArgs(name, text) {
  if (!Object.hasOwn(TOOLS, name)) throw new Failure(`there is no tool ${name}`);
  const { takes } = TOOLS[name];
  const args = parseObject(text) ?? {};
  const fits = Object.keys({ ...takes, ...args }).every((field) => typeof args[field] === takes[field]);
  if (!fits || args.parcel !== PARCEL) throw new Failure(`the arguments do not fit ${name}`);
  return args;
}

/** @param {string} name @param {Args} args */
export const keyOf = (name, args) => `${name}-${args.parcel}`;

/**
 * @param {string} name
 * @param {Args} args
 * @param {string | null} [key] null sends a write without one
 * @returns {import('./http.mjs').Request}
 */
export function toolRequest(name, args, key = keyOf(name, args)) {
  const { path, writes } = TOOLS[name];
  if (!writes) return { url: `${DEPOT}${path}/${args.parcel}`, headers: {} };
  return post(DEPOT + path, args, key ? { 'idempotency-key': key } : {});
}

/** Everything that the depot returns has an id and a state. @param {any} value */
export function record(value) {
  if (typeof value?.id !== 'string' || typeof value.state !== 'string') throw passing('the reply is not a record');
  return value;
}

/** @param {import('./http.mjs').Request} request */
export const useOnce = async (request) => record(await exchange(request, json));

/** @type {Use} */
export const use = (name, args) => retry(() => useOnce(toolRequest(name, args)));
