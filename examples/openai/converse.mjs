// The careful loop on the openai package, for tools that are local or behind MCP.
import OpenAI from 'openai';
import { Failure } from '../shared/failure.mjs';
import { MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { CHAT_TOOLS, TASK } from '../shared/task.mjs';

/** @param {import('../shared/job.mjs').Job} job */
export async function converse(job, task = TASK) {
  const client = new OpenAI({ fetch: new Service().fetch, maxRetries: 0 });
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: 'user', content: task }];

  for (let step = 0; step < MAX_STEPS; step++) {
    const stream = client.chat.completions.stream({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS });
    const [{ message, finish_reason }] = (await stream.finalChatCompletion()).choices;
    requireWhole(finish_reason, 'stop', 'tool_calls');
    if (!message.tool_calls?.length) return job.finish(message.content);

    messages.push({ role: 'assistant', content: message.content, tool_calls: message.tool_calls });
    for (const { id, function: call } of message.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: await job.run(call.name, call.arguments) });
    }
  }
  throw new Failure(`no answer after ${MAX_STEPS} steps`);
}
