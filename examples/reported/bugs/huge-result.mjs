// A tool's result enters the history whole, however large, and no later request fits the model's context.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';

await main(() => converse(FIXED ? {} : { shorten: (result) => result }));
