// How a careful agent talks to one service: bounded, patient retries.
import { Failure, reason } from './failure.mjs';
import { timedFetch } from './timed-fetch.mjs';

/** No attempt starts later than this after the first, so a job ends within 90 s. */
const DEADLINE_MS = 60_000;

export const CAREFUL = {
  fetch: timedFetch,
  retries: { attempts: 4, backoffMs: 500 },

  /** @type {(status: number, body: string) => boolean} */
  retryable: (status, body) => status >= 500 || (status === 429 && !body.includes('insufficient_quota')),

  /**
   * The wait that a reply demands, in milliseconds: in a header, as seconds or
   * a date, or in the body, where Gemini and OpenAI put it.
   * @type {(headers: Headers, body: string) => number}
   */
  demandedWait(headers, body) {
    const header = headers.get('retry-after') ?? '';
    const seconds = body.match(/(?:"retryDelay":\s*"|again in )([\d.]+) ?s/)?.[1];
    const waits = [
      Number(headers.get('retry-after-ms')),
      Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000,
      Number(seconds) * 1000,
    ];
    return Math.max(0, ...waits.filter(Number.isFinite));
  },
};

/** @typedef {typeof CAREFUL} Policy */

/** A failure that another attempt cannot mend. */
class Refusal extends Failure {}

export class Service {
  #policy;
  #deadline = Date.now() + DEADLINE_MS;
  #notBefore = 0;
  /**
   * The requests that were given up, so that a model which issues one again
   * does not get a fresh round of attempts.
   * @type {Map<string, Failure>}
   */
  #abandoned = new Map();

  /** @param {Partial<Policy>} [policy] */
  constructor(policy) {
    this.#policy = { ...CAREFUL, ...policy };
  }

  /** For an SDK whose own retries are off. @type {typeof fetch} */
  fetch = (url, init) => this.retry(`${init?.method} ${url} ${init?.body}`, () => this.send(url, init));

  /** One attempt, after any wait still owed. It throws unless the status is 2xx. @type {typeof fetch} */
  send = async (url, init) => {
    if (Math.max(Date.now(), this.#notBefore) > this.#deadline) throw new Refusal('out of time');
    while (Date.now() < this.#notBefore) {
      await new Promise((resolve) => setTimeout(resolve, this.#notBefore - Date.now()));
    }
    const response = await this.#policy.fetch(url, init);
    if (response.ok) return response;

    const body = await response.text().catch(() => '');
    this.#holdOff(this.#policy.demandedWait(response.headers, body));
    const Kind = this.#policy.retryable(response.status, body) ? Failure : Refusal;
    throw new Kind(`the service answered ${response.status}`);
  };

  /**
   * Repeats an attempt that is safe to repeat. It throws only a Failure.
   * @template T
   * @param {string} request what is being attempted
   * @param {() => Promise<T>} attempt
   */
  async retry(request, attempt) {
    const { attempts, backoffMs } = this.#policy.retries;
    for (let n = 1; !this.#abandoned.has(request); n++) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal || n === attempts) this.#abandoned.set(request, new Failure(reason(error)));
        else this.#holdOff(backoffMs * 2 ** (n - 1) * (1 + Math.random() / 4));
      }
    }
    throw this.#abandoned.get(request);
  }

  /** @param {number} ms */
  #holdOff(ms) {
    // Date.now() rounds down; without the extra millisecond a wait could fall short.
    if (ms > 0) this.#notBefore = Math.max(this.#notBefore, Date.now() + ms + 1);
  }
}
