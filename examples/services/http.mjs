import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * @typedef {{method: string, url: URL, headers: http.IncomingHttpHeaders, body: any}} Request
 * @typedef {{status?: number, json: unknown} | {events: string[]}} Reply
 */

/**
 * Serves on a free loopback port and returns the URL. `GET /stats` gives the
 * number of other requests so far.
 * @param {(request: Request) => Reply} handle
 * @param {https.ServerOptions} [tls]
 */
export async function serve(handle, tls) {
  let requests = 0;

  /** @param {http.IncomingMessage} request @returns {Promise<Reply>} */
  async function answer(request) {
    if (request.url === '/stats') return { json: { requests } };
    requests++;
    const body = JSON.parse((await text(request)) || '{}');
    const url = new URL(request.url ?? '/', 'http://localhost');
    return handle({ method: request.method ?? 'GET', url, headers: request.headers, body });
  }

  /** @type {http.RequestListener} */
  const listener = async (request, response) => {
    const reply = await answer(request).catch((error) => refuse(400, error.message));
    if ('events' in reply) {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of reply.events) response.write(event);
      response.end();
    } else {
      response.writeHead(reply.status ?? 200, { 'content-type': 'application/json' });
      response.end(JSON.stringify(reply.json));
    }
  };

  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return `${tls ? 'https' : 'http'}://127.0.0.1:${port}`;
}

/** @param {number} status @param {string} message @returns {Reply} */
export const refuse = (status, message) => ({ status, json: { error: { message } } });

/** An unnamed server-sent event. @param {unknown} value */
export const data = (value) => `data: ${JSON.stringify(value)}\n\n`;

/** A server-sent event named after its type. @param {{type: string}} value */
export const named = (value) => `event: ${value.type}\n${data(value)}`;
