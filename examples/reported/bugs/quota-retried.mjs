// Every 429 is taken for a rate limit, so an account without credit is tried again and again.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @param {import('../base/failure.mjs').Failure} failure */
const worthIt = (failure) => failure.passing || (!FIXED && failure.status === 429);

await main(() => converse({ ask: (messages) => retry(() => askOnce(chat(messages)), { attempts: 4, worthIt }) }));
