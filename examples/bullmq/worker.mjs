// A BullMQ worker around a tool loop on the openai package, as their quick starts have them.
import { Worker } from 'bullmq';
import OpenAI from 'openai';
import { shop } from '../shared/plain-shop.mjs';
import { CHAT_TOOLS, taskFor } from '../shared/task.mjs';
import { QUEUE, workerOptions } from './queue.mjs';

const client = new OpenAI();

/** @param {import('bullmq').Job<{order: string}>} job */
async function refund(job) {
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: 'user', content: taskFor(job.data.order) }];
  for (let step = 0; step < 10; step++) {
    const [{ message }] = (await client.chat.completions.create({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS })).choices;
    if (!message.tool_calls?.length) return message.content;

    messages.push(message);
    for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
      const args = JSON.parse(call.function.arguments);
      const content = await shop[call.function.name](args).catch((error) => `Error: ${error.message}`);
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  throw new Error('no answer after 10 steps');
}

new Worker(QUEUE, refund, workerOptions);
