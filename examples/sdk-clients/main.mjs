// Reads rows from stdin, calls the server of each through one of the clients in this
// folder, and prints what each saw. The test in proxy/conformance runs it.
import { json } from "node:stream/consumers";

/** @type {number[]} */
let waits = [];

// A pause of 30 to 50 s is an SDK obeying Retry-After: note it and skip it.
const realTimeout = globalThis.setTimeout;
Object.assign(globalThis, {
  /** @type {(callback: (...rest: unknown[]) => void, ms: number, ...rest: unknown[]) => unknown} */
  setTimeout(callback, ms, ...rest) {
    const demanded = ms >= 30_000 && ms <= 50_000;
    if (demanded) waits.push(ms);
    return realTimeout(callback, demanded ? 0 : ms, ...rest);
  },
});

const rows = /** @type {{ client: string, mode: string, url: string, retries: number }[]} */ (await json(process.stdin));
const results = [];
for (const { client, mode, url, retries } of rows) {
  /** @type {import("./shared.mjs").Modes} */
  const modes = (await import(`./${client}.mjs`)).default;
  waits = [];
  try {
    results.push({ ...(await modes[mode](url, retries)), waits });
  } catch (thrown) {
    const error = /** @type {Error & { status?: number, statusCode?: number, $metadata?: { httpStatusCode?: number } }} */ (thrown);
    const status = error.status ?? error.statusCode ?? error.$metadata?.httpStatusCode;
    const invalid = error instanceof TypeError || error instanceof SyntaxError;
    results.push({ error: error.constructor.name, message: error.message, status, invalid });
  }
}
console.log(JSON.stringify(results));
