// Each tool call gets a random idempotency key, so a turn that is handled again buys again.
import { randomUUID } from 'node:crypto';
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { retry } from '../base/retry.mjs';
import { keyOf, toolRequest, useOnce } from '../base/tools.mjs';

/** @type {import('../base/tools.mjs').Use} */
function use(name, args) {
  const key = FIXED ? keyOf(name, args) : randomUUID();
  return retry(() => useOnce(toolRequest(name, args, key)));
}

await main(() => converse({ use }));
