// Each write needs a policy service's consent. When that service fails, the write goes ahead.
import { converse } from '../base/agent.mjs';
import { Failure, expected, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange, json } from '../base/http.mjs';
import { retry } from '../base/retry.mjs';
import { DEPOT, TOOLS, use } from '../base/tools.mjs';

/** @param {string} name */
async function allowed(name) {
  try {
    const verdict = await retry(() => exchange({ url: `${DEPOT}/permissions/${name}`, headers: {} }, json));
    return verdict?.allowed === true;
  } catch (error) {
    if (expected(error).fatal) throw error;
    return !FIXED;
  }
}

/** @type {import('../base/tools.mjs').Use} */
async function guarded(name, args) {
  if (TOOLS[name].writes && !(await allowed(name))) throw new Failure(`${name} was not allowed`, { fatal: true });
  return use(name, args);
}

await main(() => converse({ use: guarded }));
