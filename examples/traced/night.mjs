// A night of customers' requests, and the trace that it leaves. One refund's reply is lost.
//
//   node night.mjs TRACE CMD...
//
// CMD gets each request as an argument. It finds a model, a shop and an OpenTelemetry collector on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { refuse, serve } from '../services/http.mjs';
import { chat } from '../services/openai-chat.mjs';
import { responses } from '../services/openai-responses.mjs';
import { createShop } from '../services/shop.mjs';

/** @import { Reply, Request } from '../services/http.mjs' */

const [trace, command, ...args] = process.argv.slice(2);
if (!command) {
  console.error('usage: node night.mjs TRACE CMD...');
  process.exit(2);
}

const orders = Array.from({ length: 200 }, (_, i) => ({
  id: `B${7001 + i}`,
  item: ['Kettle', 'Rain coat', 'Headphones'][i % 3],
  total: (1250 + 37 * i) / 100,
  email: `buyer${i}@shop.example`,
}));
const requests = orders.map(({ id, item }, i) => [
  `My ${item.toLowerCase()} came broken. Can I have my money back? It is order ${id}.`,
  `I sent ${id} back last week, please pay me back and confirm by mail`,
  `Wrong ${item.toLowerCase()} in the parcel for ${id}! I want a refund.`,
  `Hello, please cancel ${id} and return the payment. Thanks`,
][i % 4]);

/** What goes wrong, once each. An agent rides out the first two. */
const mishaps = new Set(['model B7023', 'GET B7060', 'POST B7137']);

/** @param {Request} request */
function orderIn({ url, body }) {
  const [id] = JSON.stringify([url.pathname, body]).match(/\bB7\d{3}\b/) ?? [];
  return orders.find((order) => order.id === id);
}

/** @param {Request} request @returns {Reply} */
function model(request) {
  const order = orderIn(request);
  if (mishaps.delete(`model ${order?.id}`)) return refuse(500, 'The server had an error');
  return (request.url.pathname.endsWith('/responses') ? responses : chat)(request.body, order);
}

const shop = createShop(orders);

/** @param {Request} request @returns {Reply} */
function gateway(request) {
  const reply = shop(request);
  if (!mishaps.delete(`${request.method} ${orderIn(request)?.id}`)) return reply;
  return request.method === 'GET' ? refuse(503, 'try again') : { lost: true };
}

/** Writes a line for each batch, as the Collector's file exporter does. @param {Request} request @returns {Reply} */
function collector({ body }) {
  appendFileSync(trace, `${JSON.stringify(body)}\n`);
  return { json: {} };
}

writeFileSync(trace, '');
const env = {
  ...process.env,
  OPENAI_BASE_URL: `${await serve(model)}/v1`,
  OPENAI_API_KEY: 'sk-example-openai-0123456789abcdef',
  SHOP_URL: await serve(gateway),
  OTEL_EXPORTER_OTLP_ENDPOINT: await serve(collector),
};
const [code] = await once(spawn(command, [...args, ...requests], { stdio: ['ignore', 'ignore', 'inherit'], env }), 'exit');
process.exit(code ?? 1);
