// A poll that fails skips the pause between polls, so an outage is met with a tight loop.
import { converse } from '../base/agent.mjs';
import { Failure, expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askedWait, sleep } from '../base/retry.mjs';
import { DEPOT, record, use, useOnce } from '../base/tools.mjs';

const INTERVAL_MS = 1000;
const DEADLINE_MS = 6000;

/** @param {string} id */
async function untilBooked(id) {
  for (const end = Date.now() + DEADLINE_MS; Date.now() < end; ) {
    let pause = INTERVAL_MS;
    try {
      const shipment = await useOnce({ url: `${DEPOT}/shipments/${id}`, headers: {} });
      if (shipment.state === 'booked') return shipment;
    } catch (error) {
      const failure = expected(error);
      if (!failure.passing) throw failure;
      if (!FIXED) continue;
      pause = Math.max(pause, askedWait(failure));
    }
    if (Date.now() + pause > end) break;
    await sleep(pause);
  }
  throw new Failure('the shipment is not confirmed', { fatal: true });
}

/** @type {import('../base/tools.mjs').Use} */
async function useAndWait(name, args) {
  const result = await use(name, args);
  return name === 'reship' ? untilBooked(record(result).id) : result;
}

await main(() => converse({ use: useAndWait }));
