// A message is acknowledged as soon as it is fetched, so a crash before the work is done loses it.
import { converse, newSession } from '../base/agent.mjs';
import { main, passing } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange, json, post } from '../base/http.mjs';
import { retry } from '../base/retry.mjs';
import { DEPOT, useOnce } from '../base/tools.mjs';

async function nextMessage() {
  const inbox = await exchange({ url: `${DEPOT}/inbox`, headers: {} }, json);
  if (!Array.isArray(inbox?.messages)) throw passing('the reply is not an inbox');
  return inbox.messages[0];
}

/** @param {string} id */
const acknowledge = (id) => retry(() => useOnce(post(`${DEPOT}/inbox/acks`, { id }, { 'idempotency-key': id })));

await main(async () => {
  const message = await retry(nextMessage);
  if (!message) return 'The inbox is empty.';
  if (!FIXED) await acknowledge(message.id);
  const answer = await converse({}, newSession(message.text));
  if (FIXED) await acknowledge(message.id);
  return answer;
});
