// The framework makes four attempts, and the SDK under it makes three of each.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askOnce, chat } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';

/** @type {import('../base/model.mjs').Ask} */
const sdk = (messages) => retry(() => askOnce(chat(messages)), { attempts: FIXED ? 1 : 3 });

await main(() => converse({ ask: (messages) => retry(() => sdk(messages), { attempts: 4 }) }));
