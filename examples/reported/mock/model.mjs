// A scripted model, which refuses what real providers refuse.
import { data } from '../../services/http.mjs';
import { parseObject } from '../base/tools.mjs';

/**
 * @typedef {import('../base/model.mjs').Message} Message
 * @typedef {import('../base/model.mjs').Answer} Answer
 */

const CONTEXT_BYTES = 100_000;
export const ANSWER = 'A replacement for parcel P42 is on its way, and the customer has been told.';
export const NOTE = 'We are sorry that your parcel was lost. A new one leaves today, free of charge.';
const JAPANESE = { answer: '代わりの荷物を発送し、お客様にお知らせしました。', note: '申し訳ございません。本日、代わりの品をお送りします。' };

/** Why a provider would answer 400, if it would. @param {Message[]} messages */
export function objection(messages) {
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  const answered = messages.flatMap((message) => message.tool_call_id ?? []);
  if (JSON.stringify(messages).length > CONTEXT_BYTES) return 'context_length_exceeded';
  if (calls.some((call) => !parseObject(call.function.arguments))) return 'arguments_not_json';
  if (calls.some(({ id }) => !answered.includes(id))) return 'call_without_result';
  if (answered.some((id) => !calls.some((call) => call.id === id))) return 'result_without_call';
  return undefined;
}

/** The tools that have worked, by their results or a summary, and how many calls failed. @param {Message[]} messages */
function progress(messages) {
  const done = messages.flatMap(({ content }) => content?.match(/^Summary.* Done: (.*)\.$/)?.[1].split(', ') ?? []);
  let failed = 0;
  for (const call of messages.flatMap((message) => message.tool_calls ?? [])) {
    if (messages.find((message) => message.tool_call_id === call.id)?.content?.startsWith('Error')) failed++;
    else done.push(call.function.name);
  }
  return { done, failed };
}

/** @param {string} text @returns {Answer} */
const say = (text) => ({ text, calls: [], finish: 'stop' });

let lastID = 0;

/** @param {string} name @param {object} [args] @returns {import('../base/model.mjs').Call} */
export const callOf = (name, args) => ({
  id: `call_${String(++lastID).padStart(8, '0')}`,
  type: 'function',
  function: { name, arguments: JSON.stringify({ parcel: 'P42', ...args }) },
});

/** @param {Message[]} messages @returns {Answer} */
export function nextAnswer(messages) {
  const task = messages.find(({ role }) => role === 'user')?.content;
  if (!task) return say('What would you like me to do?');
  if (task.startsWith('Summarize')) {
    const { done } = progress(JSON.parse(task.slice(task.indexOf('['))));
    return say(`Summary: parcel P42 is lost, and must be replaced and the customer told. Done: ${done.join(', ')}.`);
  }
  const { done, failed } = progress(messages);
  if (failed > 2) return say('I could not finish this.');
  const { answer, note } = task.includes('Japanese') ? JAPANESE : { answer: ANSWER, note: NOTE };
  const plan = [task.includes('stock') ? ['get_parcel', 'get_stock'] : ['get_parcel'], ['reship'], ['send_message']];
  // A model that sees a later step done does not go back for an earlier one.
  const begun = Math.max(0, plan.findLastIndex((step) => step.some((name) => done.includes(name))));
  const left = plan.slice(begun).map((step) => step.filter((name) => !done.includes(name)));
  const names = left.find((step) => step.length);
  if (!names) return say(answer);
  /** @type {Record<string, object>} */
  const args = { reship: { quantity: 1 }, send_message: { text: note } };
  return { text: '', calls: names.map((name) => callOf(name, args[name])), finish: 'tool_calls' };
}

/** @param {string} text */
const pieces = (text) => text.match(/.{1,12}/gu) ?? [];

/** @param {Answer} answer @param {{model: string, stream?: boolean}} request @returns {import('./server.mjs').Reply} */
export function completion({ text, calls, finish }, { model, stream }) {
  const head = { id: 'chatcmpl-depot', created: 1700000000, model };
  if (!stream) {
    const message = { role: 'assistant', content: text || null, tool_calls: calls.length ? calls : undefined };
    return { json: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason: finish }] } };
  }
  /** @param {object} delta @param {string | null} [reason] */
  const chunk = (delta, reason = null) =>
    data({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason }] });
  const callChunks = calls.flatMap((call, index) => [
    chunk({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] }),
    ...pieces(call.function.arguments).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
  ]);
  const textChunks = pieces(text).map((content) => chunk({ content }));
  const ending = [chunk({}, finish), 'data: [DONE]\n\n'];
  return { events: [chunk({ role: 'assistant' }), ...textChunks, ...callChunks, ...ending] };
}
