// The sound agent. Each file in ../bugs replaces a part of it.
import { Failure, expected } from './failure.mjs';
import { ask } from './model.mjs';
import { PARCEL, checkedArgs, parseObject, use } from './tools.mjs';

export const TASK = `Parcel ${PARCEL} is lost. Send a replacement, and tell the customer.`;
const STEP_LIMIT = 10;
const RESULT_LIMIT = 4000;
const FAILURES_PER_TOOL = 2;

/**
 * @typedef {import('./model.mjs').Call} Call
 * @typedef {import('./model.mjs').Message} Message
 * @typedef {{messages: Message[], done: string[]}} Session `done` names the tools that have succeeded.
 * @typedef {(call: Call) => Promise<string>} Run
 */

/** @returns {Session} */
export const newSession = (task = TASK) => ({ messages: [{ role: 'user', content: task }], done: [] });

/** Turns a tool's failure into its result. @param {unknown} error */
export function tellModel(error) {
  const failure = expected(error);
  if (failure.fatal) throw failure;
  return `Error: ${failure.message}`;
}

/** Providers refuse a history with arguments that do not parse. @param {Call} call @returns {Call} */
const wellFormed = (call) =>
  parseObject(call.function.arguments) ? call : { ...call, function: { ...call.function, arguments: '{}' } };

export const SOUND = {
  ask,
  use,
  remember: wellFormed,
  /** @type {(calls: Call[], run: Run) => Promise<string[]>} */
  async runAll(calls, run) {
    const results = [];
    for (const call of calls) results.push(await run(call).catch(tellModel));
    return results;
  },
  /** @type {(result: string) => string} */
  shorten: (result) => (result.length > RESULT_LIMIT ? `${result.slice(0, RESULT_LIMIT)} [cut]` : result),
  /** Called whenever the session has grown. @type {(session: Session) => void} */
  keep() {},
  /** @type {() => string} */
  outOfSteps() {
    throw new Failure(`no answer in ${STEP_LIMIT} steps`);
  },
};

/**
 * Works on a task until the model answers, and returns that answer if the work is confirmed.
 * @param {Partial<typeof SOUND>} [parts]
 */
export async function converse(parts, session = newSession()) {
  const { ask, use, remember, runAll, shorten, keep, outOfSteps } = { ...SOUND, ...parts };
  const { messages, done } = session;
  /** @type {Record<string, number>} */
  const failures = {};

  /** @type {Run} */
  async function run({ function: { name, arguments: text } }) {
    const args = checkedArgs(name, text);
    if (name === 'send_message' && !done.includes('reship')) throw new Failure('nothing has been shipped yet');
    if (failures[name] === FAILURES_PER_TOOL) throw new Failure(`${name} keeps failing`, { fatal: true });
    try {
      const result = await use(name, args);
      done.push(name);
      return shorten(typeof result === 'string' ? result : JSON.stringify(result));
    } catch (error) {
      failures[name] = (failures[name] ?? 0) + 1;
      throw error;
    }
  }

  for (let step = 0; step < STEP_LIMIT; step++) {
    const { text, calls } = await ask(messages);
    if (!calls.length) {
      if (!done.includes('send_message')) throw new Failure('the work is not confirmed');
      return text;
    }
    messages.push({ role: 'assistant', content: text || null, tool_calls: calls.map(remember) });
    keep(session);
    const results = await runAll(calls, run);
    messages.push(...calls.map(({ id }, i) => ({ role: 'tool', tool_call_id: id, content: results[i] })));
    keep(session);
  }
  return outOfSteps();
}
