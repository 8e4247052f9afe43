// When a model call fails, the whole run starts afresh, and repeats the writes that it had finished.
import { converse, newSession } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';
import { journalled, load, save } from '../base/store.mjs';

let session = newSession();
let journal = load('journal') ?? {};

async function attempt() {
  try {
    const write = journalled(journal, () => save('journal', journal));
    return await converse({ ask: (messages) => askOnce(chat(messages)), use: write }, session);
  } catch (error) {
    if (!FIXED) [session, journal] = [newSession(), {}];
    throw error;
  }
}

await main(() => retry(attempt));
