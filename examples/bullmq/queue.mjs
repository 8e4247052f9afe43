// What the workers and the submit line agree on.
export const QUEUE = 'refunds';
export const connection = { url: process.env.REDIS_URL ?? 'redis://127.0.0.1:6379' };

/** A dead worker's job is handed out again within ten seconds, where BullMQ's defaults take up to a minute. */
export const workerOptions = { connection, concurrency: 16, lockDuration: 5000, stalledInterval: 2500 };
