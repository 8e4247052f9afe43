// The tool is looked up outside the block that hands errors to the model, so an invented name ends the run.
import { SOUND, converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { TOOLS } from '../base/tools.mjs';

/** @type {typeof SOUND.runAll} */
function runAll(calls, run) {
  for (const { function: { name } } of calls) {
    if (!FIXED && !Object.hasOwn(TOOLS, name)) throw new Error(`${name} is not registered`);
  }
  return SOUND.runAll(calls, run);
}

await main(() => converse({ runAll }));
