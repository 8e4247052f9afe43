// The worker. `node worker.mjs careful` runs the careful workflow and activities.
import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

const prefix = process.argv[2] === 'careful' ? 'careful-' : '';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const worker = await Worker.create({
  connection,
  taskQueue: process.env.TASK_QUEUE ?? 'refunds',
  activities: await import(`./${prefix}activities.mjs`),
  workflowBundle: { codePath: fileURLToPath(new URL(`node_modules/.cache/${prefix}workflows.js`, import.meta.url)) },
  stickyQueueScheduleToStartTimeout: '2 seconds', // how long a dead worker keeps its workflows
});
await worker.run();
await connection.close();
