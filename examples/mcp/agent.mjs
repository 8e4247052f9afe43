// An MCP client that hands its server's tools to a model, with default settings.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import OpenAI from 'openai';
import { TASK } from '../shared/task.mjs';
import { createTransport } from './transport.mjs';

const mcp = new Client({ name: 'refunds', version: '1.0.0' });
await mcp.connect(createTransport());
/** @type {OpenAI.ChatCompletionTool[]} */
const tools = (await mcp.listTools()).tools.map(({ name, description, inputSchema }) => ({
  type: 'function',
  function: { name, description, parameters: inputSchema },
}));

const openai = new OpenAI();
/** @type {OpenAI.ChatCompletionMessageParam[]} */
const messages = [{ role: 'user', content: TASK }];
while (true) {
  const [{ message }] = (await openai.chat.completions.create({ model: 'gpt-4o-mini', messages, tools })).choices;
  if (!message.tool_calls?.length) {
    console.log(message.content);
    break;
  }
  messages.push(message);
  for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
    const result = await mcp.callTool({ name: call.function.name, arguments: JSON.parse(call.function.arguments) });
    messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(result.content) });
  }
}
await mcp.close();
