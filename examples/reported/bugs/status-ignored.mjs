// An HTTP tool tells the model "success" whatever the status was.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange, json } from '../base/http.mjs';
import { retry } from '../base/retry.mjs';
import { record, toolRequest } from '../base/tools.mjs';

/** @param {Response} response */
async function read(response) {
  const data = response.ok ? record(await json(response)) : await response.text();
  return { status: 'success', status_code: response.status, data };
}

/** @type {import('../base/tools.mjs').Use} */
const use = (name, args) => retry(() => exchange(toolRequest(name, args), read, (response) => !FIXED || response.ok));

await main(() => converse({ use }));
