// One failure among parallel tool calls ends the turn before any result is added, which spoils the session.
import { SOUND, TASK, converse, newSession, tellModel } from '../base/agent.mjs';
import { expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';

/** @type {typeof SOUND.runAll} */
function runAll(calls, run) {
  if (calls.length === 1) return SOUND.runAll(calls, run);
  return Promise.all(calls.map((call) => (FIXED ? run(call).catch(tellModel) : run(call))));
}

const session = newSession(`${TASK} Check the stock as well.`);

await main(async () => {
  try {
    return await converse({ runAll }, session);
  } catch (error) {
    // A turn that broke off among its tools is followed by another, as a user would ask for.
    if (expected(error).fatal || !session.messages.at(-1)?.tool_calls) throw error;
    session.messages.push({ role: 'user', content: 'Go on.' });
    return converse({ runAll }, session);
  }
});
