// The careful version of agent.mjs.
import { createOpenAI } from '@ai-sdk/openai';
import { jsonSchema, streamText, tool } from 'ai';
import { Failure } from '../shared/failure.mjs';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

await main(async () => {
  const job = new Job();
  const model = createOpenAI({ fetch: new Service().fetch })('gpt-4o-mini');
  // With no `execute`, the SDK cannot start a tool before the answer is known to be whole.
  const tools = Object.fromEntries(
    TOOLS.map(({ name, description, parameters }) => [name, tool({ description, inputSchema: jsonSchema(parameters) })]),
  );
  /** @type {import('ai').ModelMessage[]} */
  const messages = [{ role: 'user', content: TASK }];

  for (let step = 0; step < MAX_STEPS; step++) {
    const result = streamText({ model, messages, tools, maxRetries: 0, onError() {} });
    // textStream hides errors; fullStream carries them.
    for await (const part of result.fullStream) if (part.type === 'error') throw part.error;
    requireWhole(await result.finishReason, 'stop', 'tool-calls');
    const calls = await result.toolCalls;
    if (calls.length === 0) return job.finish(await result.text);

    // The SDK has already answered the calls that it found invalid.
    messages.push(...(await result.response).messages);
    for (const { toolCallId, toolName, input } of calls.filter((call) => !call.invalid)) {
      const value = await job.run(toolName, input);
      messages.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } }] });
    }
  }
  throw new Failure(`no answer after ${MAX_STEPS} steps`);
});
