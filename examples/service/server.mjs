// Express and the Vercel AI SDK, as their quick starts have them.
import { openai } from '@ai-sdk/openai';
import { convertToModelMessages, stepCountIs, streamText, tool } from 'ai';
import express from 'express';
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

const app = express().use(express.json());

app.get('/health', (_, response) => void response.json({ ok: true }));

app.post('/chat', async (request, response) => {
  const messages = await convertToModelMessages(request.body.messages);
  const result = streamText({ model: openai('gpt-4o-mini'), messages, tools, stopWhen: stepCountIs(10) });
  result.pipeUIMessageStreamToResponse(response);
  result.text.then((text) => console.log('answered:', text));
});

app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1');
