// Timers on the agent's clock. None of them holds Node's event loop open.
'use strict';

const { AsyncResource } = require('node:async_hooks');
const { setImmediate, setTimeout, clearTimeout } = require('node:timers');
const clock = require('./clock.cjs');

const MAX_DELAY = 2 ** 31 - 1;

/** @type {Timeout[]} the one due first comes last */
const queue = [];
/** @type {Map<number, Timeout>} those that have been turned into numbers */
const numbered = new Map();
let lastNumber = 2 ** 30; // far above the ids of Node's own timers

/** A real timer, for when the loop is busy with things that take real time. */
let alarm = { at: Infinity, timer: /** @type {NodeJS.Timeout | undefined} */ (undefined) };
let firing = false;

class Timeout {
  due = 0;
  #kept = true;
  #cleared = false;
  #number = 0;
  #scope = new AsyncResource('Timeout');
  #callback;
  #args;
  #repeats;

  /**
   * @param {Function} callback
   * @param {unknown} delay
   * @param {unknown[]} args
   * @param {boolean} repeats
   */
  constructor(callback, delay, args, repeats) {
    const ms = Number(delay);
    this._idleTimeout = ms >= 1 && ms <= MAX_DELAY ? Math.trunc(ms) : 1; // libraries read it under Node's name
    this.#callback = callback;
    this.#args = args;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh() {
    if (this.#cleared) return this;
    this.#dequeue();
    this.due = clock.now() + this._idleTimeout;
    queue.splice(place(this.due), 0, this);
    if (this.due < alarm.at) setAlarm();
    return this;
  }

  close() {
    this.#cleared = true;
    this.#dequeue();
    numbered.delete(this.#number);
    return this;
  }

  ref() {
    this.#kept = true;
    return this;
  }

  unref() {
    this.#kept = false;
    return this;
  }

  hasRef() {
    return this.#kept;
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.toPrimitive]() {
    this.#number ||= ++lastNumber;
    numbered.set(this.#number, this);
    return this.#number;
  }

  fire() {
    this.#dequeue();
    if (this.#repeats) this.refresh();
    else numbered.delete(this.#number);
    this.#scope.runInAsyncScope(() => Reflect.apply(this.#callback, this, this.#args));
  }

  #dequeue() {
    const index = queue.indexOf(this, place(this.due));
    if (index >= 0) queue.splice(index, 1);
  }
}

/**
 * Finds the first timer in the queue that is due no later than this.
 * @param {number} due
 */
function place(due) {
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (queue[middle].due > due) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Milliseconds until the next timer is due. */
const untilNext = () => (queue.at(-1)?.due ?? Infinity) - clock.now();

function setAlarm() {
  clearTimeout(alarm.timer);
  const at = queue.at(-1)?.due ?? Infinity;
  alarm = { at, timer: at < Infinity ? setTimeout(fireDue, Math.max(Math.ceil(untilNext()), 1)).unref() : undefined };
}

/** Fires the timers that are due, each in a callback of its own, as Node does. */
function fireDue() {
  if (firing) return;
  firing = true;
  const time = clock.now();
  for (const timeout of queue.slice(place(time)).reverse()) {
    setImmediate(() => {
      if (timeout.due <= time && queue.includes(timeout, place(timeout.due))) timeout.fire();
    });
  }
  setImmediate(() => {
    firing = false;
    setAlarm();
  });
}

/** Reports whether a timer keeps the process alive. */
const anyKept = () => queue.some((timeout) => timeout.hasRef());

/** @param {unknown} timer */
const find = (timer) => (timer instanceof Timeout ? timer : typeof timer === 'object' ? undefined : numbered.get(Number(timer)));

module.exports = { Timeout, find, untilNext, fireDue, anyKept };
