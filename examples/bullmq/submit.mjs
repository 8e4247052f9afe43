// Adds a job for an order, and waits for its result: node submit.mjs A100
import { Queue, QueueEvents } from 'bullmq';
import { giveUp } from '../shared/failure.mjs';
import { connection, QUEUE } from './queue.mjs';

const queue = new Queue(QUEUE, { connection });
const events = new QueueEvents(QUEUE, { connection });
await events.waitUntilReady();

const retries = { attempts: 3, backoff: { type: 'exponential', delay: 1000 } };
const job = await queue.add('refund', { order: process.argv[2] }, retries);
console.log(await job.waitUntilFinished(events).catch(giveUp));
await Promise.all([queue.close(), events.close()]);
