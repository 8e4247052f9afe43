// The careful version of workflows.mjs.
import { ApplicationFailure, proxyActivities } from '@temporalio/workflow';

const MAX_STEPS = 8;

/** @type {typeof import('./careful-activities.mjs')} */
const { askModel, runTool, confirm } = proxyActivities({
  heartbeatTimeout: '5 seconds', // how soon a dead worker is noticed
  scheduleToCloseTimeout: '80 seconds', // for all attempts, and the waits between them
  retry: { maximumAttempts: 4, initialInterval: '500ms' }, // by default there is no end to them
});

/** @param {string} order */
export async function refund(order) {
  /** @type {import('openai').OpenAI.ChatCompletionMessageParam[]} */
  const messages = [];
  /** @type {import('./careful-activities.mjs').Results} */
  const results = [];

  for (let step = 0; step < MAX_STEPS; step++) {
    const message = await askModel(order, messages);
    if (!message.tool_calls?.length) return confirm(order, results, message.content);

    messages.push(message);
    for (const call of message.tool_calls.filter((call) => call.type === 'function')) {
      const content = await runTool(order, results, call.function);
      results.push([call.function.name, content]);
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  throw ApplicationFailure.nonRetryable(`no answer after ${MAX_STEPS} steps`);
}
