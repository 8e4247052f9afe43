// A worker that runs out of steps returns no error, so its task is marked as done.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';

await main(() => converse(FIXED ? {} : { outOfSteps: () => 'Task finished.' }));
