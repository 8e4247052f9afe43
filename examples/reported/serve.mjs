// Serves the mock, with nothing going wrong, while a command runs.
//
//   node serve.mjs COMMAND...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Mock } from './mock/server.mjs';

const [command, ...args] = process.argv.slice(2);
const env = { ...process.env, ...(await new Mock().start()) };
const [code] = await once(spawn(command, args, { stdio: 'inherit', env }), 'exit');
process.exit(code ?? 1);
