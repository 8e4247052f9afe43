// The fallback changes the provider but not the model's name, so the second provider refuses the request.
import { converse } from '../base/agent.mjs';
import { expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { ask, askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

const SPARE = { url: process.env.SPARE_BASE_URL, model: 'spare-medium' };

/** @type {import('../base/model.mjs').Ask} */
async function askEither(messages) {
  try {
    return await ask(messages);
  } catch (error) {
    if (!expected(error).passing) throw error;
    return retry(() => askOnce(chat(messages, FIXED ? { model: SPARE.model } : {}, SPARE.url)));
  }
}

await main(() => converse({ ask: askEither }));
