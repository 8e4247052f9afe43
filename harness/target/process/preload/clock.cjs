// The agent's clock: real time, plus what was skipped, less what a busy machine took.
'use strict';

// Taken before the agent loads. readFileSync would not do: it calls whatever is in `fs` by then, and
// libraries such as graceful-fs put functions there that read the clock.
const { closeSync, openSync, readdirSync, readSync } = require('node:fs');

const hrtime = process.hrtime.bigint;
const real = () => Number(hrtime()) / 1e6;

/** How often, in milliseconds, the kernel is asked about starvation. */
const AUDIT = 20;
/** The clock keeps this share of its pace on any machine, so that a loop that watches it ends. */
const FLOOR = 0.05;

const statistics = Buffer.alloc(128);

/**
 * Milliseconds that one thread has waited for a core.
 * @param {string} thread
 */
function waited(thread) {
  const file = openSync(`/proc/self/task/${thread}/schedstat`, 'r');
  try {
    return Number(statistics.toString('latin1', 0, readSync(file, statistics)).split(' ')[1]) / 1e6;
  } finally {
    closeSync(file);
  }
}

/** Milliseconds that this process's threads have waited for a core. Only Linux says. */
function starved() {
  let total = 0;
  try {
    for (const thread of readdirSync('/proc/self/task')) total += waited(thread);
  } catch {
    return lost; // no such file here, or a thread has just ended
  }
  return Number.isFinite(total) ? total : lost; // a mocked file system may say anything
}

let lost = 0;
lost = starved();
let debt = 0; // lost time that has not yet been taken off
let lastReal = real();
let lastAudit = lastReal;
let shift = 0; // the clock minus real time

function audit() {
  lastAudit = Infinity; // code that was patched in below `fs`, or before this file, may read the clock meanwhile
  const total = starved();
  debt += Math.max(total - lost, 0);
  lost = total;
  lastAudit = real();
}

/** Milliseconds, on the same scale as the real monotonic clock. */
function now() {
  if (real() - lastAudit > AUDIT) audit();
  const time = real();
  const paid = Math.min(debt, (time - lastReal) * (1 - FLOOR));
  debt = Math.min(debt - paid, AUDIT);
  shift -= paid;
  lastReal = time;
  return time + shift;
}

/**
 * Runs a function while the clock stands still.
 * @template T
 * @param {() => T} work
 */
function paused(work) {
  now();
  try {
    return work();
  } finally {
    const time = real();
    shift -= time - lastReal;
    lastReal = time;
  }
}

/** @param {number} ms */
function skip(ms) {
  shift += ms;
}

/**
 * Makes Date, performance.now, hrtime and uptime follow the clock.
 * @param {number} date what mishap's clock says it is now
 */
function install(date) {
  const RealDate = Date;
  const epoch = date - now();
  const dateNow = () => Math.floor(epoch + now());
  RealDate.now = dateNow;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    construct: (target, args, as) => Reflect.construct(target, args.length > 0 ? args : [dateNow()], as),
    apply: () => new RealDate(dateNow()).toString(),
  });

  const born = real() - process.uptime() * 1e3;
  const origin = real() - performance.now();
  process.uptime = () => (now() - born) / 1e3;
  performance.now = () => now() - origin;
  Object.defineProperty(performance, 'timeOrigin', { value: epoch + origin, configurable: true });

  const bigint = () => BigInt(Math.round(now() * 1e6));
  /** @type {(since?: [number, number]) => [number, number]} */
  const pair = ([seconds, nanoseconds] = [0, 0]) => {
    const elapsed = bigint() - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
    return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
  };
  process.hrtime = Object.assign(pair, { bigint });
}

module.exports = { now, paused, skip, install };
