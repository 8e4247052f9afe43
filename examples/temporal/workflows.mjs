// An agent's loop as Temporal's guides write it: each model call and tool call is an activity, with default retries.
import { proxyActivities } from '@temporalio/workflow';

/** @type {typeof import('./activities.mjs')} */
const { askModel, runTool } = proxyActivities({ startToCloseTimeout: '10 seconds' });

/** @param {string} order */
export async function refund(order) {
  /** @type {import('openai').OpenAI.ChatCompletionMessageParam[]} */
  const messages = [];
  while (true) {
    const message = await askModel(order, messages);
    if (!message.tool_calls?.length) return message.content;

    messages.push(message);
    for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
      messages.push({ role: 'tool', tool_call_id: call.id, content: await runTool(call.function) });
    }
  }
}
