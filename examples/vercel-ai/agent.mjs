// The Vercel AI SDK's streamText, with default settings.
import { openai } from '@ai-sdk/openai';
import { stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';
import { shop } from '../shared/plain-shop.mjs';
import { TASK } from '../shared/task.mjs';

const result = streamText({
  model: openai('gpt-4o-mini'),
  prompt: TASK,
  stopWhen: stepCountIs(10),
  tools: {
    lookup_order: tool({
      description: 'Look up an order',
      inputSchema: z.object({ order: z.string() }),
      execute: shop.lookup_order,
    }),
    refund: tool({
      description: 'Refund an order',
      inputSchema: z.object({ order: z.string(), amount: z.number() }),
      execute: shop.refund,
    }),
    send_email: tool({
      description: 'E-mail the customer',
      inputSchema: z.object({ order: z.string(), to: z.string(), body: z.string() }),
      execute: shop.send_email,
    }),
  },
});

for await (const text of result.textStream) process.stdout.write(text);
process.stdout.write('\n');
