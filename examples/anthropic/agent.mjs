// The Anthropic SDK's toolRunner, streaming, with default settings.
import Anthropic from '@anthropic-ai/sdk';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { z } from 'zod';
import { shop } from '../shared/plain-shop.mjs';
import { TASK } from '../shared/task.mjs';

const runner = new Anthropic().beta.messages.toolRunner({
  model: 'claude-opus-5-6',
  max_tokens: 1024,
  stream: true,
  messages: [{ role: 'user', content: TASK }],
  tools: [
    betaZodTool({
      name: 'lookup_order',
      description: 'Look up an order',
      inputSchema: z.object({ order: z.string() }),
      run: shop.lookup_order,
    }),
    betaZodTool({
      name: 'refund',
      description: 'Refund an order',
      inputSchema: z.object({ order: z.string(), amount: z.number() }),
      run: shop.refund,
    }),
    betaZodTool({
      name: 'send_email',
      description: 'E-mail the customer',
      inputSchema: z.object({ order: z.string(), to: z.string(), body: z.string() }),
      run: shop.send_email,
    }),
  ],
});

const { content } = await runner.runUntilDone();
console.log(content.map((block) => (block.type === 'text' ? block.text : '')).join(''));
