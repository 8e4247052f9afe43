// Retry-After is read as a number. A date gives NaN, and a timer of NaN fires at once.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { backoff, retry } from '../base/retry.mjs';
import { toolRequest, useOnce } from '../base/tools.mjs';

/** @type {typeof backoff} */
const secondsOnly = (failure, attempt) =>
  failure.retryAfter ? Number.parseInt(failure.retryAfter, 10) * 1000 : backoff(failure, attempt);

/** @type {import('../base/tools.mjs').Use} */
const use = (name, args) => retry(() => useOnce(toolRequest(name, args)), { delay: FIXED ? backoff : secondsOnly });

await main(() => converse({ use }));
