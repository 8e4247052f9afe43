// The careful version of server.mjs.
import { createOpenAI } from '@ai-sdk/openai';
import { serve } from '@hono/node-server';
import { convertToModelMessages, createUIMessageStream, createUIMessageStreamResponse, jsonSchema, streamText, tool } from 'ai';
import { Hono } from 'hono';
import { Shop } from '../shared/careful-shop.mjs';
import { Failure, reason } from '../shared/failure.mjs';
import { Job, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { TOOLS } from '../shared/task.mjs';

// With no `execute`, the SDK cannot start a tool before the answer is known to be whole.
const tools = Object.fromEntries(
  TOOLS.map(({ name, description, parameters }) => [name, tool({ description, inputSchema: jsonSchema(parameters) })]),
);

/**
 * Streams the model's words, and throws unless the shop's own replies bear them out.
 * @param {{order: string, messages: import('ai').UIMessage[]}} chat
 * @param {import('ai').UIMessageStreamWriter} writer
 */
async function answer(chat, writer) {
  const job = new Job(new Shop(), chat.order);
  const model = createOpenAI({ fetch: new Service().fetch })('gpt-4o-mini');
  const messages = await convertToModelMessages(chat.messages);

  writer.write({ type: 'start' });
  for (let step = 0; step < MAX_STEPS; step++) {
    const result = streamText({ model, messages, tools, maxRetries: 0, onError() {} });
    for await (const part of result.fullStream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-start' || part.type === 'text-end') writer.write({ type: part.type, id: part.id });
      if (part.type === 'text-delta') writer.write({ type: part.type, id: part.id, delta: part.text });
    }
    requireWhole(await result.finishReason, 'stop', 'tool-calls');
    const calls = await result.toolCalls;
    if (calls.length === 0) {
      job.finish(await result.text);
      return writer.write({ type: 'finish', finishReason: 'stop' });
    }

    // The SDK has already answered the calls that it found invalid.
    messages.push(...(await result.response).messages);
    for (const { toolCallId, toolName, input } of calls.filter((call) => !call.invalid)) {
      const value = await job.run(toolName, input);
      messages.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } }] });
    }
  }
  throw new Failure(`no answer after ${MAX_STEPS} steps`);
}

// Streaming SDKs reject promises that their caller never sees. One request's must not end the others.
process.on('unhandledRejection', (error) => console.error(`unhandled: ${reason(error)}`));

const app = new Hono();

app.get('/health', (c) => c.json({ ok: true }));

app.post('/chat', async (c) => {
  const chat = await c.req.json();
  // Whatever is thrown reaches the caller as an error event.
  const stream = createUIMessageStream({ execute: ({ writer }) => answer(chat, writer), onError: reason });
  return createUIMessageStreamResponse({ stream });
});

const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 3000) });

// A deploy lets the open requests end.
process.once('SIGTERM', () => server.close(() => process.exit(0)));
