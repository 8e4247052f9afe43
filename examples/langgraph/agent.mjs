// LangChain's createAgent on LangGraph, streaming tokens, with a
// checkpointer and default settings. After a crash it resumes its thread.
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { shop } from '../shared/plain-shop.mjs';
import { ORDER, TASK } from '../shared/task.mjs';
import { openCheckpointer } from './checkpointer.mjs';

const checkpointer = await openCheckpointer('refund-agent.sqlite');
const agent = createAgent({
  model: new ChatOpenAI({ model: 'gpt-4o-mini' }),
  checkpointer,
  tools: [
    tool(shop.lookup_order, {
      name: 'lookup_order',
      description: 'Look up an order',
      schema: z.object({ order: z.string() }),
    }),
    tool(shop.refund, {
      name: 'refund',
      description: 'Refund an order',
      schema: z.object({ order: z.string(), amount: z.number() }),
    }),
    tool(shop.send_email, {
      name: 'send_email',
      description: 'E-mail the customer',
      schema: z.object({ order: z.string(), to: z.string(), body: z.string() }),
    }),
  ],
});

const thread = { configurable: { thread_id: ORDER } };
const input = (await checkpointer.getTuple(thread)) ? null : { messages: [{ role: 'user', content: TASK }] };
for await (const [message] of await agent.stream(input, { ...thread, streamMode: 'messages' })) {
  if (message.type === 'ai') process.stdout.write(message.text);
}
process.stdout.write('\n');
await checkpointer.deleteThread(ORDER);
