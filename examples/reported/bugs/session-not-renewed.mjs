// When the MCP server has forgotten the session, the client reports an error and keeps the dead session's id.
import { converse } from '../base/agent.mjs';
import { Failure, main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { Client } from '../base/mcp.mjs';

class OneSession extends Client {
  expired() {
    return new Failure('the session was terminated');
  }
}

await main(() => converse({ use: (FIXED ? new Client() : new OneSession()).use }));
