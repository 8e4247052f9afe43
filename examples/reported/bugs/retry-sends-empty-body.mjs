// The body is a stream that can be read once. A retry sends what is left of it: nothing.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { retry } from '../base/retry.mjs';
import { toolRequest, use, useOnce } from '../base/tools.mjs';

/** @param {unknown} value */
async function* streamOf(value) {
  yield Buffer.from(JSON.stringify(value));
}

/** @type {import('../base/tools.mjs').Use} */
function upload(name, args) {
  if (name !== 'send_message') return use(name, args);
  let body = streamOf(args);
  return retry(() => {
    if (FIXED) body = streamOf(args);
    return useOnce({ ...toolRequest(name, args), body, duplex: 'half' });
  });
}

await main(() => converse({ use: upload }));
