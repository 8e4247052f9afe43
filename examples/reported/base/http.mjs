import { Failure, passing } from './failure.mjs';

export const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 15_000);

/** @typedef {Omit<RequestInit, 'headers'> & {url: string, headers: Record<string, string>}} Request */

/** @param {string} url @param {unknown} value @param {Record<string, string>} [headers] @returns {Request} */
export const post = (url, value, headers) => ({
  url,
  method: 'POST',
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(value),
});

/** The failure that an error status stands for. @param {Response} response */
export async function refusal(response) {
  const { status, headers } = response;
  const body = await response.text();
  const limited = status === 429 && !body.includes('insufficient_quota');
  const facts = { status, body, retryAfter: headers.get('retry-after') };
  return new Failure(`status ${status}`, { ...facts, passing: limited || status === 408 || status >= 500 });
}

/** Counts whatever breaks in transit as a passing failure. @param {unknown} error */
export const inTransit = (error) => (error instanceof Failure ? error : passing(String(error)));

/**
 * Makes one attempt, under a timeout that covers the reply's body.
 * @template T
 * @param {Request} request
 * @param {(response: Response) => Promise<T>} read
 * @param {(response: Response) => boolean} [accepted]
 */
export async function exchange({ url, signal, ...init }, read, accepted = (response) => response.ok) {
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(passing('timed out')), TIMEOUT_MS);
  signal?.addEventListener('abort', () => own.abort(signal.reason));
  try {
    const response = await fetch(url, { ...init, signal: own.signal });
    if (!accepted(response)) throw await refusal(response);
    return await read(response);
  } catch (error) {
    throw inTransit(error);
  } finally {
    clearTimeout(timer);
  }
}

/** @param {Response} response @returns {Promise<any>} */
export const json = (response) => response.json();
