// The OpenAI Agents SDK, streaming, with default settings. These include posting
// traces to OpenAI whatever the base URL; OPENAI_AGENTS_DISABLE_TRACING=1 stops that.
import { Agent, run, tool } from '@openai/agents';
import { z } from 'zod';
import { shop } from '../shared/plain-shop.mjs';
import { TASK } from '../shared/task.mjs';

const agent = new Agent({
  name: 'Refunds',
  model: 'gpt-4o-mini',
  tools: [
    tool({
      name: 'lookup_order',
      description: 'Look up an order',
      parameters: z.object({ order: z.string() }),
      execute: shop.lookup_order,
    }),
    tool({
      name: 'refund',
      description: 'Refund an order',
      parameters: z.object({ order: z.string(), amount: z.number() }),
      execute: shop.refund,
    }),
    tool({
      name: 'send_email',
      description: 'E-mail the customer',
      parameters: z.object({ order: z.string(), to: z.string(), body: z.string() }),
      execute: shop.send_email,
    }),
  ],
});

const result = await run(agent, TASK, { stream: true });
for await (const text of result.toTextStream()) process.stdout.write(text);
await result.completed;
process.stdout.write('\n');
