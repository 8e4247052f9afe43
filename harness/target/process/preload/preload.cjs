// Loaded into every Node process of an agent, through NODE_OPTIONS.
'use strict';

/**
 * What mishap says about this start, in MISHAP_SHIM.
 * @typedef {object} Settings
 * @property {number[]} ports all of mishap's own
 * @property {number} plain where http goes
 * @property {number} secure where https goes, in the clear
 * @property {string} socket for the clock and the MCP wrappers
 * @property {string} wrapper the program that stands in for an MCP server
 * @property {string[]} launchers scripts that only start another
 * @property {boolean} skip whether waiting is skipped
 * @property {boolean} service whether mishap sends it requests
 * @property {boolean} offline
 */

const { isMainThread } = require('node:worker_threads');

/** @type {Settings | null} */
const settings = JSON.parse(process.env.MISHAP_SHIM ?? 'null');
const script = process.argv[1] ?? '';

if (settings && !settings.launchers.some((name) => script.endsWith(`/${name}`))) {
  const skips = settings.skip && isMainThread;
  const watcher = skips ? require('./skip.cjs').skipWaiting(settings) : undefined;
  require('./redirect.cjs').redirectHTTP(settings, watcher);
  require('./mcp.cjs').wrapServers(settings, watcher);
  if (isMainThread) witnessCrash();
  if (settings.offline) require('./parser.cjs').leaveParserUnoptimised();
  // Since Node 22. The files above are left out: their folder is new in each run.
  if (settings.offline) Reflect.get(require('node:module'), 'enableCompileCache')?.();
}

/** Tells mishap whether the process ended on an uncaught error, which stderr alone cannot. */
function witnessCrash() {
  const { writeFileSync } = require('node:fs');
  const file = process.env.MISHAP_CRASH_FILE;
  delete process.env.MISHAP_CRASH_FILE; // a child's crash is the agent's to handle
  const serverFile = process.env.MISHAP_SERVER_CRASH_FILE; // unless the child takes requests
  let headline = '';
  let listens = false;
  require('./listen.cjs').onListen(() => (listens = true));
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback()) return;
    headline = error instanceof Error ? `${error.name}: ${error.message}` : `uncaught ${require('node:util').inspect(error)}`;
  });
  process.on('exit', () => {
    try {
      if (serverFile && listens && headline) writeFileSync(serverFile, headline);
      if (file) writeFileSync(file, headline);
    } catch {
      // mishap then goes by stderr.
    }
  });
}
