// Starts mishap's wrapper in place of each MCP server that speaks over stdio.
'use strict';

const { ChildProcess } = require('node:child_process');

// A server is known by who starts it, never by its name: any other child runs untouched.
const TRANSPORT = /\b_?(StdioClientTransport|StdioMCPTransport)\d*\.start\b/;

function calledByTransport() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Error.stackTraceLimit = 12;
  Error.prepareStackTrace = (_, frames) => frames.join('\n');
  const stack = String(new Error().stack);
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return TRANSPORT.test(stack);
}

/**
 * @param {import('./preload.cjs').Settings} settings
 * @param {import('./skip.cjs').Watcher} [watcher]
 */
exports.wrapServers = function wrapServers({ wrapper, socket }, watcher) {
  const spawn = Reflect.get(ChildProcess.prototype, 'spawn');
  Reflect.set(
    ChildProcess.prototype,
    'spawn',
    /** @type {(this: ChildProcess, options: {file: string, args: string[], envPairs: string[]}) => unknown} */
    function (options) {
      const byHand = options.args[1] === 'mcp' && /(^|\/)mishap$/.test(options.file);
      const wraps = byHand || calledByTransport();
      if (wraps) {
        const args = byHand ? options.args.slice(2) : ['--', options.file, ...options.args.slice(1)];
        const envPairs = [...options.envPairs, `MISHAP_SOCKET=${socket}`];
        options = { ...options, file: wrapper, args: [wrapper, 'mcp', ...args], envPairs };
      }
      const result = Reflect.apply(spawn, this, [options]);
      watcher?.child(this, wraps);
      return result;
    },
  );
};
