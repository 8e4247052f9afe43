// Puts every timer that an agent can set on the agent's clock.
'use strict';

const { Socket } = require('node:net');
const timers = require('node:timers');
const promises = require('node:timers/promises');
const { promisify } = require('node:util');
const clock = require('./clock.cjs');
const { Timeout, find } = require('./timeout.cjs');

/** @typedef {import('node:timers').TimerOptions} TimerOptions */

/**
 * @param {number} [delay]
 * @param {unknown} [value]
 * @param {TimerOptions} [options]
 */
function sleep(delay, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const abort = () => {
      timeout.close();
      const error = new Error('The operation was aborted', { cause: signal?.reason });
      reject(Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' }));
    };
    const wake = () => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    };
    const timeout = new Timeout(wake, delay, [], false);
    if (!ref) timeout.unref();
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort, { once: true });
  });
}

/**
 * @param {number} [delay]
 * @param {unknown} [value]
 * @param {TimerOptions} [options]
 */
async function* ticks(delay = 1, value, options) {
  for (let due = clock.now() + delay; ; due += delay) {
    yield await sleep(Math.ceil(due - clock.now()), value, options);
  }
}

/**
 * @param {Function} real Node's own, left to complain about bad arguments
 * @param {boolean} repeats
 */
function setter(real, repeats) {
  /** @type {(callback: unknown, delay: unknown, ...args: unknown[]) => unknown} */
  return (callback, delay, ...args) => (typeof callback === 'function' ? new Timeout(callback, delay, args, repeats) : real(callback));
}

function replaceSocketTimeouts() {
  /** @type {WeakMap<Socket, InstanceType<typeof Timeout>>} */
  const idle = new WeakMap();
  const real = Socket.prototype.setTimeout;
  /** @type {(this: Socket, ms: number, callback?: () => void) => Socket} */
  Socket.prototype.setTimeout = function (ms, callback) {
    if (this.destroyed || !(typeof ms === 'number' && ms >= 0 && ms < 2 ** 31)) return real.call(this, ms, callback);
    Reflect.set(this, 'timeout', ms);
    idle.get(this)?.close();
    if (ms > 0) idle.set(this, new Timeout(() => this.destroyed || this.emit('timeout'), ms, [], false).unref());
    if (callback && ms > 0) this.once('timeout', callback);
    else if (callback) this.removeListener('timeout', callback);
    return this;
  };
  // Node calls this at every read and write, to put the timeout off.
  const touch = Reflect.get(Socket.prototype, '_unrefTimer');
  Reflect.set(
    Socket.prototype,
    '_unrefTimer',
    /** @this {Socket} */
    function () {
      idle.get(this)?.refresh();
      idle.get(Reflect.get(this, '_parent'))?.refresh();
      Reflect.apply(touch, this, []);
    },
  );
}

exports.install = function install() {
  const realClear = timers.clearTimeout;
  /** @param {any} timer */
  const clear = (timer) => void (find(timer)?.close() ?? realClear(timer));
  const replacements = {
    setTimeout: Object.assign(setter(timers.setTimeout, false), { [promisify.custom]: sleep }),
    setInterval: setter(timers.setInterval, true),
    clearTimeout: clear,
    clearInterval: clear,
  };
  Object.assign(globalThis, replacements);
  Object.assign(timers, replacements);
  Object.assign(promises, { setTimeout: sleep, setInterval: ticks });
  promises.scheduler.wait = async (delay, options) => void (await sleep(delay, undefined, options));

  const realTimeout = AbortSignal.timeout;
  AbortSignal.timeout = (ms) => {
    if (!Number.isInteger(ms) || ms < 0) return realTimeout(ms);
    const controller = new AbortController();
    const expire = () => controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    new Timeout(expire, ms, [], false).unref();
    return controller.signal;
  };
  replaceSocketTimeouts();
};
