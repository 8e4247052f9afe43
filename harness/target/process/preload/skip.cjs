// Skips the time in which the agent only waits.
//
// Timers and the connections to mishap are kept from holding the event loop
// open. So Node itself says, with beforeExit, when nothing else is pending: no
// file, no job in the thread pool, no child, no other socket. The process then
// blocks on a question to mishap, whose answer moves both clocks at once.
// A service's listening sockets, and the connections that they accept, count as mishap's.
'use strict';

const { readSync, writeSync } = require('node:fs');
const net = require('node:net');
const { setImmediate, setTimeout } = require('node:timers');
const clock = require('./clock.cjs');
const timeouts = require('./timeout.cjs');

/**
 * The libuv handle behind a socket or a child.
 * @typedef {{ref(): void, unref(): void, hasRef(): boolean, reading?: boolean, bytesRead: number, bytesWritten: number}} Handle
 *
 * A connection to mishap. One that is ending has news on its way that no count of bytes shows.
 * @typedef {{sender: Handle, receiver: Handle, holds(): boolean, ending(): boolean}} Conn
 *
 * @typedef {object} Watcher
 * @property {(socket: net.Socket) => void} connection is told of each connection to mishap
 * @property {(child: import('node:child_process').ChildProcess, isWrapper: boolean) => void} child is told of each child
 */

/** The longest, in milliseconds, that real time passes before mishap is asked again. */
const PATIENCE = 50;
/** The real time that a signal gets to take effect. */
const SETTLING = 1000;

/** @type {(owner: object | null) => Handle} */
const handleOf = (owner) => owner && Reflect.get(owner, '_handle');

/**
 * Takes a handle's hold on the loop away, and returns whether it would have one.
 * @param {Handle} handle
 */
function release(handle) {
  let holds = handle.hasRef();
  handle.unref();
  Object.assign(handle, { ref: () => void (holds = true), unref: () => void (holds = false), hasRef: () => holds });
  return () => holds;
}

/**
 * Opens a connection on which a question blocks until it is answered.
 * @param {string} path
 * @returns {(question: object) => any} the answer, or undefined once mishap has gone
 */
function dial(path) {
  const socket = net.connect(path).on('error', () => {}).pause().unref();
  const handle = Reflect.get(socket, '_handle');
  handle?.setBlocking(true);
  const answer = Buffer.alloc(256);
  return (question) => {
    try {
      writeSync(handle.fd, `${JSON.stringify(question)}\n`);
      return JSON.parse(answer.toString('latin1', 0, readSync(handle.fd, answer)));
    } catch {
      return undefined;
    }
  };
}

/**
 * Watches a socket until it closes.
 * @param {Map<string, Conn>} conns
 * @param {net.Socket} socket
 * @param {number | undefined} port of the end that connected
 */
function track(conns, socket, port) {
  const handle = handleOf(socket);
  const kept = release(handle);
  const id = String(port);
  const holds = () => kept() && Boolean(handle.reading);
  conns.set(id, { sender: handle, receiver: handle, holds, ending: () => socket.writableEnded });
  socket.once('close', () => conns.delete(id));
}

/** @param {Map<string, Conn>} conns */
const count = (conns) =>
  Object.fromEntries(
    Array.from(conns, ([id, conn]) => [id, { sent: conn.sender.bytesWritten, received: conn.receiver.bytesRead, ending: conn.ending() }]),
  );

/**
 * Watches each TCP server, and what it accepts.
 * @param {Map<net.Server, () => boolean>} servers for each, whether it would hold the loop open
 * @param {Map<string, Conn>} callers
 */
function watchServers(servers, callers) {
  const { emit } = net.Server.prototype;
  Reflect.set(
    net.Server.prototype,
    'emit',
    /** @type {(this: net.Server, ...args: any[]) => unknown} */
    function (...args) {
      const [name, socket] = args;
      // A cluster's worker has only a likeness of a handle, and a pipe has no port.
      if (name === 'listening' && typeof handleOf(this)?.hasRef === 'function' && typeof this.address() === 'object') {
        const kept = release(handleOf(this));
        servers.set(this, () => this.listening && kept());
      } else if (name === 'close') {
        servers.delete(this);
      } else if (name === 'connection' && servers.has(this) && socket?.remotePort && !callers.has(String(socket.remotePort))) {
        track(callers, socket, socket.remotePort);
      }
      return Reflect.apply(emit, this, args);
    },
  );
}

/**
 * @param {import('./preload.cjs').Settings} settings
 * @returns {Watcher | undefined} nothing if mishap cannot be reached, so that time stays real
 */
exports.skipWaiting = function skipWaiting({ socket: path, service }) {
  const ask = dial(path);
  const hello = clock.paused(() => ask({ role: 'clock', pid: process.pid }));
  if (!hello) return undefined;
  clock.install(hello.date);
  require('./timers.cjs').install();

  /** @type {Map<string, Conn>} */
  const conns = new Map();
  /** @type {Map<string, Conn>} */
  const callers = new Map();
  /** @type {Map<net.Server, () => boolean>} */
  const servers = new Map();
  if (service) watchServers(servers, callers);
  let children = 0;
  let workers = 0;
  let stalls = 0; // answers in a row that changed nothing
  let lastTraffic = '';

  process.on('worker', (worker) => {
    if (worker.constructor.name === 'InternalWorker') return; // a module loader, which holds the loop while it works
    workers++;
    worker.once('exit', () => workers--);
  });

  let signalled = -Infinity;
  const kill = process.kill;
  process.kill = (pid, signal) => {
    if (signal !== 0) signalled = clock.now();
    return kill(pid, signal);
  };

  function idle() {
    const next = timeouts.untilNext();
    if (next <= 0) return timeouts.fireDue();
    const counts = { conns: count(conns), callers: servers.size > 0 ? count(callers) : undefined };
    const question = { next: next < Infinity ? next : undefined, ...counts, children };
    const answer = workers > 0 || clock.now() < signalled + SETTLING ? undefined : clock.paused(() => ask(question));
    if (answer?.skip !== undefined) {
      stalls = 0;
      clock.skip(answer.skip);
      return timeouts.fireDue();
    }
    const traffic = JSON.stringify(counts);
    stalls = traffic === lastTraffic ? stalls + 1 : 0;
    lastTraffic = traffic;
    if (answer?.read && stalls < 2) setImmediate(() => {});
    else setTimeout(() => {}, Math.min(Math.ceil(next), 1 + stalls, PATIENCE));
  }

  const waits = () =>
    Array.from(servers.values()).some((holds) => holds()) ||
    timeouts.anyKept() ||
    [...conns.values(), ...callers.values()].some((conn) => conn.holds());

  const emit = process.emit;
  Reflect.set(
    process,
    'emit',
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    function (...args) {
      if (args[0] !== 'beforeExit') return Reflect.apply(emit, this, args);
      const heard = !waits() && Reflect.apply(emit, this, args);
      if (waits()) idle();
      return heard;
    },
  );

  return {
    connection: (socket) => track(conns, socket, socket.localPort),
    child(child, isWrapper) {
      children++;
      const [sender, receiver] = [handleOf(child.stdin), handleOf(child.stdout)];
      if (!isWrapper || !child.pid || !sender || !receiver) return;
      const kept = [handleOf(child), receiver, handleOf(child.stderr)].filter(Boolean).map(release);
      const id = `mcp:${child.pid}`;
      const ending = () => child.killed || !child.stdin?.writable;
      conns.set(id, { sender, receiver, holds: () => kept.some((holds) => holds()), ending });
      child.once('close', () => conns.delete(id));
    },
  };
};
