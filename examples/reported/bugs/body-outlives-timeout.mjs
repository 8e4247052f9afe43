// The timeout is cleared when the headers arrive, so nothing limits the wait for the body.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { TIMEOUT_MS, inTransit, json, refusal } from '../base/http.mjs';
import { chat, fromChoice, whole } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @param {import('../base/http.mjs').Request} request */
async function send({ url, ...init }) {
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...init, signal: own.signal });
    if (!FIXED) clearTimeout(timer);
    if (!response.ok) throw await refusal(response);
    return whole(fromChoice((await json(response)).choices[0]));
  } catch (error) {
    throw inTransit(error);
  } finally {
    clearTimeout(timer);
  }
}

await main(() => converse({ ask: (messages) => retry(() => send(chat(messages, { stream: false }))) }));
