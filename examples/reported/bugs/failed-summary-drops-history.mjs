// Old messages are replaced by a summary. When the call for it fails, they are dropped all the same.
import { converse } from '../base/agent.mjs';
import { expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { ask, askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

const LONGEST_HISTORY = 5;

/** @param {import('../base/model.mjs').Message[]} messages */
async function compact(messages) {
  const older = messages.slice(0, messages.findLastIndex(({ role }) => role === 'assistant'));
  const prompt = [{ role: 'user', content: `Summarize this conversation: ${JSON.stringify(older)}` }];
  try {
    const { text } = await retry(() => askOnce(chat(prompt, { tools: undefined })));
    messages.splice(0, older.length, { role: 'user', content: text });
  } catch (error) {
    if (expected(error).fatal) throw error;
    if (!FIXED) messages.splice(0, older.length);
  }
}

/** @type {import('../base/model.mjs').Ask} */
async function compactAndAsk(messages) {
  if (messages.length >= LONGEST_HISTORY) await compact(messages);
  return ask(messages);
}

await main(() => converse({ ask: compactAndAsk }));
