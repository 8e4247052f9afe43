// Nothing reads an MCP result's isError, so a tool's failure counts as its success.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { Client, textOf, unwrap } from '../base/mcp.mjs';

const client = new Client();

/** @type {import('../base/tools.mjs').Use} */
async function use(name, args) {
  const result = await client.callTool(name, args);
  return !FIXED && result.isError ? textOf(result) : unwrap(result);
}

await main(() => converse({ use }));
