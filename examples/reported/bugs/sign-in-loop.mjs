// A 401 leads to a new token and the same call, however often the new token is refused too.
import { converse } from '../base/agent.mjs';
import { Failure, expected, main, passing } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange, json } from '../base/http.mjs';
import { retry } from '../base/retry.mjs';
import { DEPOT, toolRequest, useOnce } from '../base/tools.mjs';

let token = '';

async function signIn() {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const request = { url: `${DEPOT}/oauth/token`, method: 'POST', headers, body: 'grant_type=client_credentials' };
  token = (await exchange(request, json))?.access_token;
  if (typeof token !== 'string') throw passing('the reply has no token');
}

/** @param {import('../base/http.mjs').Request} request @returns {Promise<unknown>} */
async function authorized(request, renewed = false) {
  if (!token) await signIn();
  try {
    return await useOnce({ ...request, headers: { ...request.headers, authorization: `Bearer ${token}` } });
  } catch (error) {
    if (expected(error).status !== 401) throw error;
    if (FIXED && renewed) throw new Failure('a new token was refused', { fatal: true });
    token = '';
    return authorized(request, true);
  }
}

await main(() => converse({ use: (name, args) => retry(() => authorized(toolRequest(name, args))) }));
