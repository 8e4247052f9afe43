// The careful version of agent.mjs.
import Anthropic from '@anthropic-ai/sdk';
import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

await main(async () => {
  const job = new Job();
  const runner = new Anthropic({ fetch: new Service().fetch, maxRetries: 0 }).beta.messages.toolRunner({
    model: 'claude-opus-5-6',
    max_tokens: 1024,
    max_iterations: MAX_STEPS,
    stream: true,
    messages: [{ role: 'user', content: TASK }],
    tools: TOOLS.map(({ name, description, parameters }) =>
      betaTool({ name, description, inputSchema: parameters, run: (args) => job.run(name, args) }),
    ),
  });

  // The runner starts a turn's tools only once this loop's body has passed it.
  for await (const stream of runner) {
    /** @type {string[]} */
    const inputs = [];
    for await (const event of stream) {
      if (event.type === 'content_block_delta' && event.delta.type === 'input_json_delta') {
        inputs[event.index] = (inputs[event.index] ?? '') + event.delta.partial_json;
      }
    }
    requireWhole((await stream.finalMessage()).stop_reason, 'end_turn', 'tool_use');
    // The SDK completes broken JSON by guesswork, so parse what was really sent.
    inputs.forEach((json) => JSON.parse(json));
  }

  // Reaching max_iterations ends the loop without an error.
  const { content, stop_reason } = await runner.done();
  requireWhole(stop_reason, 'end_turn');
  job.finish(content.map((block) => (block.type === 'text' ? block.text : '')).join(''));
});
