// The careful version of activities.mjs. Each makes one attempt, and tells Temporal whether and when to make another.
import { ApplicationFailure, heartbeat } from '@temporalio/activity';
import OpenAI from 'openai';
import { Shop } from '../shared/careful-shop.mjs';
import { reason } from '../shared/failure.mjs';
import { Job, requireWhole } from '../shared/job.mjs';
import { CAREFUL, Service } from '../shared/service.mjs';
import { CHAT_TOOLS, taskFor } from '../shared/task.mjs';

/** Each tool that has run, with its result. @typedef {[string, string][]} Results */

/** @type {typeof fetch} */
async function send(url, init) {
  const response = await CAREFUL.fetch(url, init);
  if (response.ok) return response;
  const body = await response.text().catch(() => '');
  throw ApplicationFailure.create({
    message: `the service answered ${response.status}`,
    nonRetryable: !CAREFUL.retryable(response.status, body),
    nextRetryDelay: Math.ceil(CAREFUL.demandedWait(response.headers, body)) || undefined,
  });
}

const client = new OpenAI({ fetch: send, maxRetries: 0 });
const shop = new Shop(Object.assign(new Service(), { send }));

/**
 * Tells Temporal that this worker is alive, for as long as a call takes.
 * @template T
 * @param {Promise<T>} call
 */
function withHeartbeat(call) {
  const beat = setInterval(heartbeat, 1000);
  return call.finally(() => clearInterval(beat));
}

/**
 * Any worker may get an activity, so the job is rebuilt from what the workflow knows.
 * @param {string} order
 * @param {Results} results
 * @param {ConstructorParameters<typeof Job>[0]} [tools]
 */
function resume(order, results, tools) {
  const job = new Job(tools, order);
  for (const [tool, result] of results) job.recall(tool, result);
  return job;
}

/** @param {string} order @param {OpenAI.ChatCompletionMessageParam[]} history */
export async function askModel(order, history) {
  const messages = [{ role: /** @type {const} */ ('user'), content: taskFor(order) }, ...history];
  const answer = client.chat.completions.create({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS });
  const { choices } = await withHeartbeat(answer).catch((error) => {
    throw error.cause ?? error; // the SDK wraps what `send` throws
  });
  requireWhole(choices[0].finish_reason, 'stop', 'tool_calls');
  return choices[0].message;
}

/**
 * A bad call goes back to the model as its result. Trouble with the shop goes to Temporal.
 * @param {string} order
 * @param {Results} results
 * @param {{name: string, arguments: string}} call
 */
export async function runTool(order, results, call) {
  /** @type {Promise<unknown> | undefined} */
  let attempt;
  const job = resume(order, results, { call: (...request) => (attempt = shop.attempt(...request)) });
  const result = await withHeartbeat(job.run(call.name, call.arguments));
  await attempt;
  return result;
}

/** @param {string} order @param {Results} results @param {string | null} answer */
export async function confirm(order, results, answer) {
  try {
    return resume(order, results).confirm(answer);
  } catch (error) {
    throw ApplicationFailure.nonRetryable(reason(error));
  }
}
