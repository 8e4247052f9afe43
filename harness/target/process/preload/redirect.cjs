// Sends fetch, undici and node:http(s) to mishap, whatever the host. Only the
// socket is swapped, so redirects, pools and timeouts behave as they always do.
'use strict';

const diagnostics = require('node:diagnostics_channel');
const http = require('node:http');
const https = require('node:https');
const net = require('node:net');
const tls = require('node:tls');

const LOOPBACK = '127.0.0.1';

/**
 * @param {import('./preload.cjs').Settings} settings
 * @param {import('./skip.cjs').Watcher} [watcher]
 */
exports.redirectHTTP = function redirectHTTP({ ports, plain, secure }, watcher) {
  /** @param {{host?: string | null, port?: unknown}} options */
  const isMishap = ({ host, port }) => host === LOOPBACK && ports.includes(Number(port));

  // undici, bundled or from npm, announces each connection just before it opens it.
  let announced = false;
  diagnostics.subscribe('undici:client:beforeConnect', () => {
    announced = true;
    queueMicrotask(() => (announced = false));
  });

  // A request that opens its own socket, as a WebSocket's does, goes through no agent.
  for (const module of [http, https]) {
    const { request } = module;
    Reflect.set(module, 'request', (/** @type {any[]} */ ...args) => {
      announced = args.some((options) => typeof options?.createConnection === 'function');
      try {
        return Reflect.apply(request, module, args);
      } finally {
        announced = false;
      }
    });
  }

  const connect = net.Socket.prototype.connect;
  /** @type {(this: net.Socket, ...args: any[]) => net.Socket} */
  net.Socket.prototype.connect = function (...args) {
    const list = Array.isArray(args[0]) ? args[0] : args; // net.connect passes its arguments as one list
    const options = typeof list[0] === 'object' ? list[0] : { port: list[0], host: list[1] };
    const speaksHTTP = (announced || options._agentKey !== undefined) && !(this instanceof tls.TLSSocket);
    const redirected = speaksHTTP && !options.path && !isMishap(options);
    announced = false;
    if (redirected) list[0] = { ...options, host: LOOPBACK, port: plain, family: 4, localAddress: undefined };
    if (redirected || isMishap(options)) {
      this.prependOnceListener('connect', () => watcher?.connection(this));
    }
    return Reflect.apply(connect, this, args);
  };

  /**
   * Opens a socket that passes for TLS. That saves a handshake, and needs no trust.
   * @param {{timeout?: number}} options
   */
  function connectInTheClear({ timeout }) {
    const socket = net.connect({ host: LOOPBACK, port: secure, timeout, noDelay: true });
    socket.once('connect', () => socket.emit('secureConnect'));
    return Object.assign(socket, { encrypted: true, authorized: true, alpnProtocol: 'http/1.1' });
  }

  const connectTLS = tls.connect;
  Reflect.set(tls, 'connect', (/** @type {any[]} */ ...args) =>
    announced && !args[0].socket && !args[0].path ? connectInTheClear(args[0]) : Reflect.apply(connectTLS, tls, args),
  );

  const createConnection = Reflect.get(https.Agent.prototype, 'createConnection');
  Reflect.set(
    https.Agent.prototype,
    'createConnection',
    /** @type {(this: https.Agent, ...args: any[]) => unknown} */
    function (...args) {
      const [options] = args;
      const direct = typeof options === 'object' && !options.socket && !options.socketPath;
      return direct ? connectInTheClear(options) : Reflect.apply(createConnection, this, args);
    },
  );
};
