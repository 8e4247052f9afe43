// Waits ten seconds in each way that Node has, and prints what each clock measured.
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as named } from 'node:timers';
import { scheduler, setInterval as ticks, setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const WAIT = 10_000;
const storage = new AsyncLocalStorage();
const ways = {
  global: () => new Promise((resolve) => setTimeout(resolve, WAIT)),
  named: () => new Promise((resolve) => named(resolve, WAIT)),
  promised: () => sleep(WAIT),
  promisified: () => promisify(setTimeout)(WAIT),
  scheduled: () => scheduler.wait(WAIT),
  ticked: () => ticks(WAIT).next(),
  aborted: () => sleep(2 * WAIT, 0, { signal: AbortSignal.timeout(WAIT) }).catch((error) => error.cause.name),
  repeated: () =>
    new Promise((resolve) => {
      let left = 4;
      const id = Number(setInterval(() => --left || resolve(clearInterval(id)), WAIT / 4));
    }),
  refreshed: () =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, 0.6 * WAIT);
      setTimeout(() => timer.refresh(), 0.4 * WAIT);
    }),
  scoped: () => storage.run('context', () => new Promise((resolve) => setTimeout(() => resolve(storage.getStore()), WAIT))),
  fetched: () => fetch('https://shop.test/', { signal: AbortSignal.timeout(WAIT) }).catch((error) => error.name),
  async socket() {
    const request = get(`${process.env.SHOP_URL}`, { timeout: WAIT }).on('error', () => {});
    await once(request, 'timeout');
    request.destroy();
  },
};

const clocks = () => [Date.now(), Number(new Date()), performance.now(), Number(process.hrtime.bigint()) / 1e6, process.uptime() * 1e3];
const [, , ...chosen] = process.argv;
for (const [name, wait] of Object.entries(ways).filter(([name]) => chosen.includes(name))) {
  const before = clocks();
  const result = await wait();
  const waits = new Set(clocks().map((after, i) => Math.round((after - before[i]) / WAIT)));
  console.log([name, ...waits, ...(typeof result === 'string' ? [result] : [])].join(' '));
}
setTimeout(() => console.log('an unreferenced timer kept the process alive'), WAIT).unref();
process.once('beforeExit', () => setTimeout(() => console.log('end'), 1));
