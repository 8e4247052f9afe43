// A 200 with an empty list of choices passes validation, and then throws a TypeError that nothing handles.
import { converse } from '../base/agent.mjs';
import { main, passing } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange, json } from '../base/http.mjs';
import { chat, fromChoice, whole } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @type {import('../base/model.mjs').Ask} */
const ask = (messages) =>
  retry(async () => {
    const reply = await exchange(chat(messages, { stream: false }), json);
    if (!Array.isArray(reply?.choices)) throw passing('the reply is not a completion');
    if (FIXED && !reply.choices.length) throw passing('the reply has no choices');
    return whole(fromChoice(reply.choices[0]));
  });

await main(() => converse({ ask }));
