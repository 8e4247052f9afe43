// The careful version of agent.mjs. A step that was cut short runs again, so each write has a key.
import { DBOS } from '@dbos-inc/dbos-sdk';
import OpenAI from 'openai';
import { Shop } from '../shared/careful-shop.mjs';
import { Failure, giveUp } from '../shared/failure.mjs';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { CHAT_TOOLS, ORDER, taskFor } from '../shared/task.mjs';

/**
 * Steps have DBOS's retries off: those of Service heed a demanded wait, and one layer is enough.
 * @param {string} order
 */
async function refund(order) {
  const job = new Job(new Shop(), order);
  const client = new OpenAI({ fetch: new Service().fetch, maxRetries: 0 });
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: 'user', content: taskFor(order) }];

  for (let step = 0; step < MAX_STEPS; step++) {
    const ask = () => client.chat.completions.create({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS });
    const [{ message, finish_reason }] = (await DBOS.runStep(ask, { name: 'model' })).choices;
    requireWhole(finish_reason, 'stop', 'tool_calls');
    if (!message.tool_calls?.length) return job.confirm(message.content);

    messages.push(message);
    for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
      const { name, arguments: args } = call.function;
      const content = await DBOS.runStep(() => job.run(name, args), { name: 'tool' });
      job.recall(name, content); // after a crash, a finished step gives its result without running
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  throw new Failure(`no answer after ${MAX_STEPS} steps`);
}
const workflow = DBOS.registerWorkflow(refund);

// DBOS waits for its database without end. The workflow is not lost by leaving: the next launch resumes it.
setTimeout(() => giveUp(new Failure('out of time')), 90_000).unref();

await main(async () => {
  const order = process.env.ORDER ?? ORDER;
  DBOS.setConfig({
    name: 'refunds',
    systemDatabaseUrl: process.env.DBOS_SYSTEM_DATABASE_URL,
    logLevel: 'warn',
    runAdminServer: false,
    // A launch resumes every unfinished workflow of its executor, even one that another process is running.
    executorID: `refund-${order}`,
  });
  await DBOS.launch();
  const handle = await DBOS.startWorkflow(workflow, { workflowID: `refund-${order}` })(order);
  console.log(await handle.getResult());
  await DBOS.shutdown();
});
