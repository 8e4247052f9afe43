// The careful version of worker.mjs.
import { UnrecoverableError, Worker } from 'bullmq';
import { converse } from '../openai/converse.mjs';
import { Shop } from '../shared/careful-shop.mjs';
import { reason } from '../shared/failure.mjs';
import { Job } from '../shared/job.mjs';
import { taskFor } from '../shared/task.mjs';
import { QUEUE, workerOptions } from './queue.mjs';

/**
 * The queue may hand a job out again at any step, so each write is keyed by its order.
 * @param {import('bullmq').Job<{order: string}>} job
 */
async function refund({ data: { order } }) {
  try {
    await converse(new Job(new Shop(), order), taskFor(order));
    return `refunded ${order}`;
  } catch (error) {
    // Each call has had its retries. The queue's would multiply them, and would not keep a wait that was demanded.
    throw new UnrecoverableError(reason(error));
  }
}

// Streaming SDKs reject promises that their caller never sees. One job's must not end the others.
process.on('unhandledRejection', (error) => console.error(`unhandled: ${reason(error)}`));

const worker = new Worker(QUEUE, refund, workerOptions);
worker.on('error', (error) => console.error(`the queue: ${reason(error)}`));

// A deploy lets the jobs in hand end.
process.once('SIGTERM', () => void worker.close().finally(() => process.exit(0)));
