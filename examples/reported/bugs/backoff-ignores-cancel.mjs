// A cancel is heard between steps, but not during the pause before a retry, so the model is called once more.
import { converse } from '../base/agent.mjs';
import { Failure, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askOnce, chat } from '../base/model.mjs';
import { retry, sleep } from '../base/retry.mjs';
import { toolRequest, useOnce } from '../base/tools.mjs';

const cancel = new AbortController();
const { signal } = cancel;
/** @type {Promise<void>} */
const cancelled = new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
for (const name of ['SIGINT', 'SIGTERM']) {
  process.on(name, () => cancel.abort(new Failure('cancelled', { fatal: true })));
}

/** @param {number} ms */
async function sleepUnlessCancelled(ms) {
  await Promise.race([sleep(ms), cancelled]);
  signal.throwIfAborted();
}

/** @template T @param {() => Promise<T>} work */
async function step(work) {
  signal.throwIfAborted();
  return retry(work, { wait: FIXED ? sleepUnlessCancelled : sleep });
}

await main(() =>
  converse({
    ask: (messages) => step(() => askOnce({ ...chat(messages), signal })),
    use: (name, args) => step(() => useOnce({ ...toolRequest(name, args), signal })),
  }),
);
