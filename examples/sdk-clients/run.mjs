// Shared by the clients in this folder. Each reads cases from stdin, calls the
// server of each case through an SDK, and prints what that SDK saw. The tests
// of tape/wire run them against mishap's encoders.
import { json } from "node:stream/consumers";

/** @typedef {{ name: string, arguments: unknown }} Call */
/** @typedef {{ text: string, calls?: Call[], finish?: string | null }} Seen */

export const model = "test-model";
export const apiKey = "test-key";
export const prompt = "Refund order A100.";
export const refund = {
  name: "refund",
  description: "Refunds an order.",
  parameters: { type: /** @type {const} */ ("object"), properties: {} },
};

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

/** @param {Record<string, (url: string, retries: number) => Promise<Seen>>} modes */
export async function run(modes) {
  const cases = /** @type {{ mode: string, url: string, retries: number }[]} */ (await json(process.stdin));
  const results = [];
  for (const { mode, url, retries } of cases) {
    waits = [];
    try {
      results.push({ ...(await modes[mode](url, retries)), waits });
    } catch (thrown) {
      const error = /** @type {Error & { status?: number, statusCode?: number }} */ (thrown);
      results.push({ error: error.constructor.name, message: error.message, status: error.status ?? error.statusCode });
    }
  }
  console.log(JSON.stringify(results));
}
