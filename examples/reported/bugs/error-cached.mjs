// A cache of tool results keeps errors too, so the model's second try gets the first failure back.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { Client, unwrap } from '../base/mcp.mjs';

const client = new Client();
/** @type {Map<string, import('../base/mcp.mjs').Result>} */
const cache = new Map();

/** @type {import('../base/tools.mjs').Use} */
async function use(name, args) {
  const key = JSON.stringify([name, args]);
  const result = cache.get(key) ?? (await client.callTool(name, args));
  if (!FIXED || !result.isError) cache.set(key, result);
  return unwrap(result);
}

await main(() => converse({ use }));
