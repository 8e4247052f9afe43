// Ways for the mock to misbehave.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { completion, nextAnswer } from './model.mjs';
import { begin } from './server.mjs';

/**
 * @typedef {import('./server.mjs').Trigger} Trigger
 * @typedef {import('./server.mjs').SlowTrigger} SlowTrigger
 */

/** The timeout of an agent whose proof has to wait for it. */
export const SHORT_TIMEOUT_MS = 1500;

/** Strikes the first calls of a name. @param {string} name @param {Trigger} strike @returns {Trigger} */
export const first = (name, strike, count = 1) => (call, mock) =>
  call.name === name && call.nth <= count ? strike(call, mock) : mock.usual(call);

/** @param {string} name @param {Trigger} strike */
export const every = (name, strike) => first(name, strike, Infinity);

/** @param {number} status @param {string} [code] @returns {Trigger} */
export const fail = (status, code = 'unavailable') => () => ({ status, json: { error: { message: code, code } } });

/** A 429 that names a time, two to three seconds ahead. @type {Trigger} */
export const limitUntilDate = () => ({
  status: 429,
  headers: { 'retry-after': new Date(Date.now() + 3000).toUTCString() },
  json: { error: { message: 'slow down' } },
});

/** Changes the model's answer. @param {(answer: import('../base/model.mjs').Answer) => void} edit @returns {Trigger} */
export const editAnswer = (edit) => (call) => {
  const answer = nextAnswer(call.body.messages);
  edit(answer);
  return completion(answer, call.body);
};

/** Drops the end of the text, or of a call's arguments. @param {string} finish */
export const cutAnswer = (finish) =>
  editAnswer((answer) => {
    answer.finish = finish;
    answer.text = answer.text.slice(0, -30);
    for (const call of answer.calls) call.function.arguments = call.function.arguments.slice(0, -30);
  });

/** Ends a stream cleanly after three events and these. @param {string[]} last @returns {Trigger} */
export const endEarly = (...last) => (call, mock) => ({
  events: [...(mock.usual(call).events ?? []).slice(0, 3), ...last],
});

/** Sends half of the reply, and then drops the connection. @type {SlowTrigger} */
export async function dropMidway(call, mock) {
  const body = begin(call, mock.usual(call));
  call.response.write(body.subarray(0, body.length / 2));
  await sleep(300);
  return void call.response.destroy();
}

/** Sends the reply in two parts, split one byte into this text. @param {string} text @returns {Trigger} */
export const splitInside = (text) => async (call, mock) => {
  const body = begin(call, mock.usual(call));
  const at = body.indexOf(text) + 1;
  call.response.write(body.subarray(0, at));
  await sleep(1000);
  return void call.response.end(body.subarray(at));
};

/** Holds the call until long after its timeout, and notes whether the agent sat that out. @type {SlowTrigger} */
export async function hold(call, mock) {
  await sleep(4 * SHORT_TIMEOUT_MS, null, { ref: false });
  mock.outwaited = mock.calls.at(-1) === call;
  return void call.response.destroy();
}

/** @type {Trigger} */
export function holdBody(call, mock) {
  call.response.write(begin(call, mock.usual(call)).subarray(0, 10));
  return hold(call, mock);
}

/** Does what the call asks, and kills the agent before it hears of that. @type {SlowTrigger} */
export async function kill(call, mock) {
  mock.usual(call);
  if (mock.agent?.kill('SIGKILL')) await once(mock.agent, 'exit');
  return undefined;
}
