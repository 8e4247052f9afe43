// Arguments that do not parse stay in the history, and the provider refuses every later request.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';

await main(() => converse(FIXED ? {} : { remember: (call) => call }));
