// A durable agent as DBOS's guides write it: each model call and tool call is a step, with retries.
import { DBOS } from '@dbos-inc/dbos-sdk';
import OpenAI from 'openai';
import { shop } from '../shared/plain-shop.mjs';
import { CHAT_TOOLS, ORDER, taskFor } from '../shared/task.mjs';

const client = new OpenAI();

/** @param {string} order */
async function refund(order) {
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: 'user', content: taskFor(order) }];
  while (true) {
    const ask = () => client.chat.completions.create({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS });
    const [{ message }] = (await DBOS.runStep(ask, { name: 'model', retriesAllowed: true })).choices;
    if (!message.tool_calls?.length) return message.content;

    messages.push(message);
    for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
      const { name, arguments: args } = call.function;
      const content = await DBOS.runStep(() => shop[name](JSON.parse(args)), { name, retriesAllowed: true });
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
}
const workflow = DBOS.registerWorkflow(refund);

DBOS.setConfig({ name: 'refunds', systemDatabaseUrl: process.env.DBOS_SYSTEM_DATABASE_URL, logLevel: 'warn', runAdminServer: false });
await DBOS.launch();
// After a crash, the launch has resumed the workflow with this id, and this only waits for it.
const order = process.env.ORDER ?? ORDER;
const handle = await DBOS.startWorkflow(workflow, { workflowID: `refund-${order}` })(order);
console.log(await handle.getResult());
await DBOS.shutdown();
