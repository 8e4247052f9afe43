// Hono and the Vercel AI SDK, as their quick starts have them.
import { openai } from '@ai-sdk/openai';
import { serve } from '@hono/node-server';
import { convertToModelMessages, stepCountIs, streamText, tool } from 'ai';
import { Hono } from 'hono';
import { z } from 'zod';
import { shop } from '../shared/plain-shop.mjs';

const tools = {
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
};

const app = new Hono();

app.get('/health', (c) => c.json({ ok: true }));

app.post('/chat', async (c) => {
  const messages = await convertToModelMessages((await c.req.json()).messages);
  const result = streamText({ model: openai('gpt-4o-mini'), messages, tools, stopWhen: stepCountIs(10) });
  result.text.then((text) => console.log('answered:', text));
  return result.toUIMessageStreamResponse();
});

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 3000) });
