// A streaming tool loop on the openai package, with default settings.
import OpenAI from 'openai';
import { shop } from '../shared/plain-shop.mjs';
import { CHAT_TOOLS, TASK } from '../shared/task.mjs';

const client = new OpenAI();
/** @type {OpenAI.ChatCompletionMessageParam[]} */
const messages = [{ role: 'user', content: TASK }];

while (true) {
  const stream = await client.chat.completions.create({ model: 'gpt-4o-mini', messages, tools: CHAT_TOOLS, stream: true });

  let content = '';
  /** @type {OpenAI.ChatCompletionMessageFunctionToolCall[]} */
  const calls = [];
  for await (const chunk of stream) {
    const delta = chunk.choices[0]?.delta;
    content += delta?.content ?? '';
    for (const { index, id = '', function: part } of delta?.tool_calls ?? []) {
      calls[index] ??= { id, type: 'function', function: { name: part?.name ?? '', arguments: '' } };
      calls[index].function.arguments += part?.arguments ?? '';
    }
  }
  if (calls.length === 0) {
    console.log(content);
    break;
  }

  messages.push({ role: 'assistant', content: content || null, tool_calls: calls });
  for (const call of calls) {
    const args = JSON.parse(call.function.arguments);
    const result = await shop[call.function.name](args).catch((error) => `Error: ${error.message}`);
    messages.push({ role: 'tool', tool_call_id: call.id, content: result });
  }
}
