// Keeps V8 from optimising fetch's HTTP parser, which is WebAssembly. That takes a
// quarter of a short agent's CPU time, and is done only when the agent is nearly through.
'use strict';

/** V8's own budget, by Node's major version. Later ones spend little on this. */
const USUAL = new Map([['20', 1_800_000], ['22', 13_000_000]]);

exports.leaveParserUnoptimised = function leaveParserUnoptimised() {
  const usual = USUAL.get(process.versions.node.split('.')[0]);
  const wasm = Reflect.get(globalThis, 'WebAssembly'); // --jitless has none
  if (!usual || !wasm) return;
  /** @param {number} budget */
  const optimiseAfter = (budget) => require('node:v8').setFlagsFromString(`--wasm-tiering-budget=${budget}`);
  const { compile } = wasm;
  wasm.compile = (/** @type {unknown[]} */ ...args) => {
    if (!new Error().stack?.includes('lazyllhttp')) return compile(...args);
    optimiseAfter(1e9);
    // V8 uses its caches of compiled code only under the flags that they were made with.
    return compile(...args).finally(() => optimiseAfter(usual));
  };
};
