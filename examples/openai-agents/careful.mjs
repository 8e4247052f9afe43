// The careful version of agent.mjs.
import { Agent, OpenAIResponsesModel, run, setTracingDisabled, tool } from '@openai/agents';
import OpenAI from 'openai';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

/** Stops the run at an unfinished answer, before the runner acts on it. */
class WholeAnswers extends OpenAIResponsesModel {
  /** @param {import('@openai/agents').ModelRequest} request */
  async *getStreamedResponse(request) {
    let status;
    for await (const event of super.getStreamedResponse(request)) {
      if (event.type === 'response_done') status = event.response.providerData?.status;
      yield event;
    }
    requireWhole(status, 'completed');
  }
}

await main(async () => {
  // Traces would carry the customer's data to a second endpoint.
  setTracingDisabled(true);
  const job = new Job();
  /** The SDK's types name its own, newer copy of the openai package. @type {any} */
  const client = new OpenAI({ fetch: new Service().fetch, maxRetries: 0 });
  const agent = new Agent({
    name: 'Refunds',
    model: new WholeAnswers(client, 'gpt-4o-mini'),
    tools: TOOLS.map((definition) => tool({ ...definition, execute: (args) => job.run(definition.name, args) })),
  });

  const result = await run(agent, TASK, { stream: true, maxTurns: MAX_STEPS });
  await result.completed;
  job.finish(result.finalOutput);
});
