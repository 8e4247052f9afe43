// Notices a server of the agent's own.
'use strict';

const net = require('node:net');

/** @param {() => void} notice is called for each server that listens */
exports.onListen = function onListen(notice) {
  const { listen, address } = net.Server.prototype;
  /** @type {WeakMap<net.Server, number>} */
  const asked = new WeakMap();

  /** @type {(this: net.Server, ...args: any[]) => net.Server} */
  net.Server.prototype.listen = function (...args) {
    notice();
    asked.set(this, Number(args[0]?.port ?? args[0]));
    return Reflect.apply(listen, this, args);
  };

  // mishap may have moved the server, and leads there from the port that it asked for. So that is the one to print.
  net.Server.prototype.address = function () {
    const real = address.call(this);
    const port = asked.get(this);
    return port && real && typeof real === 'object' ? { ...real, port } : real;
  };
};
