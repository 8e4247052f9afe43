// Patches Node as a kind of library does, and then waits twenty seconds.
'use strict';

const fs = require('node:fs');
const timers = require('node:timers/promises');

const now = Date.now;

/** Takes longer than the clock goes between two looks at the machine, and watches it meanwhile. */
function dawdle() {
  for (const end = now() + 30; now() < end; );
}

function wrapAll(owner, names) {
  for (const name of names) {
    const real = owner[name];
    owner[name] = function (...args) {
      dawdle();
      return Reflect.apply(real, this, args);
    };
  }
}

const patches = {
  // graceful-fs, fs-extra and tracers
  fs: () => wrapAll(fs, ['openSync', 'readSync', 'closeSync', 'readdirSync', 'readFileSync']),
  // mock-fs
  binding: () => wrapAll(process.binding('fs'), ['close']),
  // signal-exit
  process: () => wrapAll(process, ['emit', 'kill', 'cwd']),
  // fake timers
  clocks() {
    Date.now = performance.now = () => 0;
    process.hrtime.bigint = () => 0n;
  },
};

async function main() {
  patches[process.argv[2]]();
  dawdle();
  const ticks = timers.setInterval(10_000);
  await ticks.next();
  await ticks.next();
  console.log('woke');
}

main();
