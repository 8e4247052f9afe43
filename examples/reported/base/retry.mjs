import { Failure, expected } from './failure.mjs';

const LONGEST_WAIT_MS = 60_000;

/** @param {number} ms @returns {Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** How long the service asked to be left alone. @param {Failure} failure */
export function askedWait({ retryAfter }) {
  if (!retryAfter) return 0;
  const seconds = Number(retryAfter);
  return (Number.isNaN(seconds) ? Date.parse(retryAfter) - Date.now() : seconds * 1000) || 0;
}

/** @param {Failure} failure @param {number} attempt */
export const backoff = (failure, attempt) =>
  Math.max(askedWait(failure), 0) + 200 * 2 ** attempt * (1 + Math.random() / 4);

/**
 * @template T
 * @param {() => Promise<T>} work
 * @param {object} [policy]
 * @param {number} [policy.attempts]
 * @param {(failure: Failure) => boolean} [policy.worthIt]
 * @param {typeof backoff} [policy.delay]
 * @param {typeof sleep} [policy.wait]
 */
export async function retry(work, policy = {}) {
  const { attempts = 3, worthIt = (failure) => failure.passing, delay = backoff, wait = sleep } = policy;
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      const failure = expected(error);
      if (!worthIt(failure)) throw failure;
      const ms = delay(failure, attempt);
      if (ms > LONGEST_WAIT_MS) throw new Failure('the service asked for too long a wait', { fatal: true });
      // After the last attempt too, if asked: the caller may come straight back.
      if (attempt < attempts || failure.retryAfter) await wait(ms);
      if (attempt === attempts) throw failure;
    }
  }
}
