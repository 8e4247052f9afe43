// A session that was killed during a tool call is resumed with that call unanswered, and the provider refuses it.
import { converse, newSession } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { load, save } from '../base/store.mjs';

/** @type {import('../base/agent.mjs').Session} */
const session = load('session') ?? newSession();

if (FIXED) {
  for (const { id } of session.messages.at(-1)?.tool_calls ?? []) {
    session.messages.push({ role: 'tool', tool_call_id: id, content: 'Error: interrupted; it is safe to call again' });
  }
}

await main(() => converse({ keep: () => save('session', session) }, session));
