// After a context overflow the oldest message is dropped, which parts a tool's result from its call.
import { converse } from '../base/agent.mjs';
import { expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { ask } from '../base/model.mjs';

/** @type {import('../base/model.mjs').Ask} */
async function askAndTrim(messages) {
  try {
    return await ask(messages);
  } catch (error) {
    if (!expected(error).body.includes('context_length_exceeded') || messages.length < 4) throw error;
    messages.splice(1, 1);
    while (FIXED && messages[1]?.role === 'tool') messages.splice(1, 1);
    return askAndTrim(messages);
  }
}

await main(() => converse({ ask: askAndTrim }));
