import OpenAI from 'openai';
import { shop } from '../shared/plain-shop.mjs';
import { CHAT_TOOLS, taskFor } from '../shared/task.mjs';

const client = new OpenAI({ maxRetries: 0 }); // Temporal retries

/** @param {string} order @param {OpenAI.ChatCompletionMessageParam[]} history */
export async function askModel(order, history) {
  const { choices } = await client.chat.completions.create({
    model: 'gpt-4o-mini',
    messages: [{ role: 'user', content: taskFor(order) }, ...history],
    tools: CHAT_TOOLS,
  });
  return choices[0].message;
}

/** @param {{name: string, arguments: string}} call */
export const runTool = async (call) => shop[call.name](JSON.parse(call.arguments));
