// A client for chat completions.
import { events, raiseErrors } from './events.mjs';
import { Failure, passing } from './failure.mjs';
import { exchange, post } from './http.mjs';
import { retry } from './retry.mjs';
import { SCHEMAS } from './tools.mjs';

/**
 * @typedef {{id: string, type: 'function', function: {name: string, arguments: string}}} Call
 * @typedef {{role: string, content: string | null, tool_calls?: Call[], tool_call_id?: string}} Message
 * @typedef {{text: string, calls: Call[], finish?: string}} Answer
 * @typedef {(messages: Message[]) => Promise<Answer>} Ask
 */

/** @param {Message[]} messages @param {object} [fields] @param {string} [base] */
export const chat = (messages, fields, base = process.env.OPENAI_BASE_URL) =>
  post(
    `${base}/chat/completions`,
    { model: 'large', stream: true, messages, tools: SCHEMAS, ...fields },
    { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
  );

/** @returns {Answer} */
export const blank = () => ({ text: '', calls: [] });

/** Adds a stream's chunks to an answer. @param {AsyncIterable<any>} chunks */
export async function gather(chunks, answer = blank()) {
  /** @type {Call[]} */
  const open = [];
  for await (const chunk of chunks) {
    const { delta, finish_reason: finish } = chunk.choices?.[0] ?? {};
    answer.text += delta?.content ?? '';
    answer.finish = finish ?? answer.finish;
    for (const { index, id, function: part } of delta?.tool_calls ?? []) {
      if (!open[index]) {
        open[index] = { id, type: 'function', function: { name: part.name, arguments: '' } };
        answer.calls.push(open[index]);
      }
      open[index].function.arguments += part.arguments ?? '';
    }
  }
  return answer;
}

/** The answer in a reply that was not streamed. @param {any} choice @returns {Answer} */
export const fromChoice = ({ message, finish_reason: finish }) => ({
  text: message?.content ?? '',
  calls: message?.tool_calls ?? [],
  finish,
});

/** Refuses an answer that the model did not bring to its end. @param {Answer} answer */
export function whole(answer) {
  if (answer.finish === 'content_filter') throw new Failure('the answer was withheld');
  if (answer.finish !== 'stop' && answer.finish !== 'tool_calls') throw passing('the answer is unfinished');
  if (!answer.text.trim() && !answer.calls.length) throw passing('the answer is empty');
  return answer;
}

/** @param {Response} response */
export const readAnswer = (response) => gather(raiseErrors(events(response)));

/** @param {import('./http.mjs').Request} request */
export const askOnce = async (request) => whole(await exchange(request, readAnswer));

/** @param {Message[]} messages */
export const ask = (messages) => retry(() => askOnce(chat(messages)));

/** Asks, with another way to read the reply. @param {(response: Response) => Promise<Answer>} read */
export const askWith = (read) => (/** @type {Message[]} */ messages) => retry(() => exchange(chat(messages), read));
