// The careful version of agent.mjs. The loop is in converse.mjs, which the MCP example also uses.
import { Job, main } from '../shared/job.mjs';
import { converse } from './converse.mjs';

await main(() => converse(new Job()));
