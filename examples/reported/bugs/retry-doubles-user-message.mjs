// The step that adds the user's message is inside the retry, so each attempt adds it again.
import { TASK, converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @type {string | undefined} */
let input = TASK;

/** @type {import('../base/model.mjs').Ask} */
async function ask(messages) {
  const answer = await retry(() => {
    if (input) messages.push({ role: 'user', content: input });
    if (FIXED) input = undefined;
    return askOnce(chat(messages));
  });
  input = undefined;
  return answer;
}

await main(() => converse({ ask }, { messages: [], done: [] }));
