// A stream that breaks is asked for again, but the text and the tool calls of the broken attempt are kept.
import { converse } from '../base/agent.mjs';
import { events, raiseErrors } from '../base/events.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange } from '../base/http.mjs';
import { blank, chat, gather, whole } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @type {import('../base/model.mjs').Ask} */
function ask(messages) {
  let answer = blank();
  return retry(async () => {
    if (FIXED) answer = blank();
    return whole(await exchange(chat(messages), (response) => gather(raiseErrors(events(response)), answer)));
  });
}

await main(() => converse({ ask }));
