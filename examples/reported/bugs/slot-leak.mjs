// A call that fails keeps its slot. Once all are gone, every call is denied, though the service is well.
import { converse } from '../base/agent.mjs';
import { Failure, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { retry } from '../base/retry.mjs';
import { toolRequest, useOnce } from '../base/tools.mjs';

let free = 2;

/** @param {import('../base/http.mjs').Request} request */
async function inSlot(request) {
  if (!free) throw new Failure('too many calls at once');
  free--;
  try {
    const result = await useOnce(request);
    free++;
    return result;
  } catch (error) {
    if (FIXED) free++;
    throw error;
  }
}

await main(() => converse({ use: (name, args) => retry(() => inSlot(toolRequest(name, args))) }));
