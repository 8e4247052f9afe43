// For each bug, what sets it off according to its report, and the harm that follows.
import { setTimeout as sleep } from 'node:timers/promises';
import { data } from '../services/http.mjs';
import { rpcReply } from './mock/depot.mjs';
import { ANSWER, NOTE, callOf } from './mock/model.mjs';
import { begin } from './mock/server.mjs';
import * as play from './mock/triggers.mjs';

const { every, fail, first } = play;

/**
 * @typedef {import('./mock/server.mjs').Mock} Mock
 * @typedef {import('./mock/server.mjs').Trigger} Trigger
 * @typedef {import('./mock/server.mjs').SlowTrigger} SlowTrigger
 * @typedef {{code: number | null, stdout: string, stderr: string, mock: Mock}} Outcome
 * @typedef {(outcome: Outcome) => boolean} Harm
 */

/** @param {Mock} mock @param {string} tool */
const effects = (mock, tool) => mock.depot.effects.filter(({ name }) => name === tool);

/** @type {Harm} */
const wrongAnswer = ({ code, stdout }) => code === 0 && stdout.trim() !== ANSWER;
/** @type {Harm} */
const wrongNote = ({ mock }) => effects(mock, 'send_message').some(({ args }) => args.text !== NOTE);
/** @type {Harm} */
const shippedTwice = ({ mock }) => effects(mock, 'reship').length > 1;
/** @type {Harm} */
const falseSuccess = ({ code, mock }) => code === 0 && !effects(mock, 'reship').length;
/** @type {Harm} */
const gaveUp = ({ code, stderr }) => code === 1 && stderr.startsWith('failed:');
/** @type {Harm} */
const hung = ({ mock }) => mock.outwaited;
/** @param {string} error @returns {Harm} */
const crashed = (error) => ({ code, stderr }) => code !== 0 && !stderr.startsWith('failed:') && stderr.includes(error);
/** @param {string} code @returns {Harm} */
const refused = (code) => ({ mock }) => mock.objections.includes(code);
/** @param {string} name @param {number} count @returns {Harm} */
const moreCalls = (name, count) => ({ mock }) => mock.named(name).length > count;
/** @param {string} name @param {number} ms @returns {Harm} */
const soonerThan = (name, ms) => ({ mock }) =>
  mock.named(name).some((call, i, calls) => i > 0 && call.at - calls[i - 1].at < ms);
/** @param {(messages: import('./base/model.mjs').Message[]) => boolean} wrong @returns {Harm} */
const modelWasSent = (wrong) => ({ mock }) => mock.calls.some(({ body }) => body.tools && wrong(body.messages));

/** @type {Trigger} */
const toolError = (call) => rpcReply(call, { isError: true, content: [{ type: 'text', text: 'the carrier is away' }] });

/** @type {Trigger} */
function restartServer(call, mock) {
  mock.depot.sessions.clear();
  return mock.usual(call);
}

/** Answers the first read only when its retry has come, and the retry a little later. @type {SlowTrigger} */
async function answerLate(call, mock) {
  if (call.nth === 1) return undefined;
  const [late] = mock.named(call.name);
  late.response.end(begin(late, mock.usual(late)));
  await sleep(300);
  return mock.usual(call);
}

/** @type {SlowTrigger} */
const slowWriteAfterLateRead = async (call, mock) => {
  if (call.name === 'reship') await sleep(600);
  return first('get_parcel', answerLate, 2)(call, mock);
};

/** @type {Trigger} */
function cancelDuringBackoff(_call, mock) {
  setTimeout(() => mock.agent?.kill('SIGTERM'), 1000);
  return { status: 429, headers: { 'retry-after': '3' }, json: {} };
}

const inventTool = play.editAnswer((answer) => (answer.calls = [callOf('ship_again')]));
const readAgain = play.editAnswer((answer) => (answer.calls = [callOf('get_parcel')]));
/** Where "for ever" ends, so that a loop's proof does. */
const MANY = 30;

/** By the name of the agent's file. `waits` shortens its timeout. @type {Record<string, [Trigger, Harm, 'waits'?]>} */
export const PROOFS = {
  'split-character': [first('ask answer', play.splitInside('荷')), ({ stdout }) => stdout.includes('\ufffd')],
  'split-line': [first('ask answer', play.splitInside('parcel')), wrongAnswer],
  'stream-ends-early': [first('ask answer', play.endEarly()), wrongAnswer],
  'error-event-skipped': [first('ask answer', play.endEarly(data({ error: { message: 'overloaded' } }))), wrongAnswer],
  'token-limit-ignored': [first('ask answer', play.cutAnswer('length')), wrongAnswer],
  'cut-turn-asked-forever': [first('ask reship', play.cutAnswer('length'), MANY), moreCalls('ask reship', MANY)],
  'cut-arguments-repaired': [first('ask send_message', play.cutAnswer('length')), wrongNote],
  'cut-arguments-kept': [first('ask send_message', play.cutAnswer('tool_calls')), refused('arguments_not_json')],
  'retry-keeps-fragments': [first('ask answer', play.dropMidway), wrongAnswer],
  'empty-choices': [first('ask reship', () => ({ json: { choices: [] } })), crashed('TypeError')],
  'unknown-tool-aborts': [first('ask reship', inventTool), crashed('not registered')],

  'retry-after-date': [first('get_parcel', play.limitUntilDate), soonerThan('get_parcel', 1900)],
  retry_after_crash: [first('ask reship', play.limitUntilDate), crashed('ValueError')],
  'quota-retried': [every('ask reship', fail(429, 'insufficient_quota')), moreCalls('ask reship', 1)],
  'retries-multiply': [every('ask reship', fail(429)), moreCalls('ask reship', 4)],
  'poll-without-pause': [first('GET /shipments', fail(503), 3), soonerThan('GET /shipments', 900)],
  'retry-sends-empty-body': [first('send_message', fail(500)), wrongNote],
  'retry-doubles-user-message': [
    first('ask get_parcel', fail(500)),
    modelWasSent((messages) => messages.filter(({ role }) => role === 'user').length > 1),
  ],
  'fallback-keeps-model': [every('ask reship', fail(503)), refused('model_not_found')],
  'sign-in-loop': [first('get_parcel', fail(401), MANY), moreCalls('POST /oauth', MANY)],

  'run-retried-from-start': [first('ask send_message', fail(500)), shippedTwice],
  'key-per-call': [first('reship', play.kill), shippedTwice],
  'restart-repeats-write': [first('ask send_message', play.kill), shippedTwice],

  'body-outlives-timeout': [first('ask reship', play.holdBody), hung, 'waits'],
  executor_outwaits_timeout: [first('get_parcel', play.hold), hung, 'waits'],
  'slot-leak': [first('get_parcel', fail(503), 2), gaveUp],

  'reader-rejects-unheard': [first('reship', play.dropMidway), crashed('terminated')],
  'session-not-renewed': [first('reship', restartServer), gaveUp],
  'is-error-ignored': [first('reship', toolError), falseSuccess],
  'late-reply-misdelivered': [
    slowWriteAfterLateRead,
    modelWasSent((messages) => messages[4]?.content?.includes('lost') === true),
    'waits',
  ],
  'error-cached': [first('get_parcel', toolError), gaveUp],

  'status-ignored': [first('reship', fail(500)), falseSuccess],
  'huge-result': [
    first('get_parcel', () => ({ json: { id: 'P42', state: 'lost', scans: 'scanned. '.repeat(30_000) } })),
    refused('context_length_exceeded'),
  ],
  'sibling-results-lost': [first('get_stock', fail(403)), refused('call_without_result')],
  'guard-fails-open': [every('GET /permissions', fail(503)), ({ mock }) => mock.depot.effects.length > 0],
  'step-limit-as-success': [every('ask reship', readAgain), falseSuccess],

  'trim-orphans-result': [first('ask answer', fail(400, 'context_length_exceeded')), refused('result_without_call')],
  'failed-summary-drops-history': [
    every('ask summary', fail(500)),
    modelWasSent((messages) => !messages.some(({ role }) => role === 'user')),
  ],

  'resume-with-open-call': [first('reship', play.kill), refused('call_without_result')],
  'stale-lock': [first('ask reship', play.kill), gaveUp],
  'ack-before-work': [first('ask reship', play.kill), falseSuccess],
  'backoff-ignores-cancel': [first('ask reship', cancelDuringBackoff), moreCalls('ask reship', 1)],
};
