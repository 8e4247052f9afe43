// Bundles the workflows ahead of time, as for production. Otherwise each start of the worker takes seconds.
// `npm ci` runs this; after a change to a workflow, `npm run prepare` does.
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

mkdirSync('node_modules/.cache', { recursive: true });
for (const name of ['workflows', 'careful-workflows']) {
  const { code } = await bundleWorkflowCode({ workflowsPath: resolve(`${name}.mjs`), logger: new DefaultLogger('WARN') });
  writeFileSync(`node_modules/.cache/${name}.js`, code);
}
