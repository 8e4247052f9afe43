// The careful version of agent.mjs.
import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { ChatOpenAI } from '@langchain/openai';
import { AIMessageChunk, createAgent, createMiddleware, tool } from 'langchain';
import { Failure } from '../shared/failure.mjs';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { ORDER, TASK, TOOLS } from '../shared/task.mjs';
import { openCheckpointer } from './checkpointer.mjs';

/** Stops the run at an unfinished answer. A streamed message lacks its finish reason; a callback gets it. */
class WholeAnswers extends BaseCallbackHandler {
  name = 'WholeAnswers';
  raiseError = true;
  awaitHandlers = true;

  /** @param {import('@langchain/core/outputs').LLMResult} result */
  handleLLMEnd({ generations: [[answer]] }) {
    requireWhole(answer.generationInfo?.finish_reason, 'stop', 'tool_calls');
    // LangChain completes broken JSON by guesswork, so parse what was really sent.
    if ('message' in answer && AIMessageChunk.isInstance(answer.message)) {
      answer.message.tool_call_chunks?.forEach(({ args }) => JSON.parse(args ?? ''));
    }
  }
}

// Steps are counted in the thread, so the limit holds across restarts.
const stepLimit = createMiddleware({
  name: 'StepLimit',
  wrapModelCall(request, handler) {
    const steps = request.messages.filter(({ type }) => type === 'ai').length;
    if (steps >= MAX_STEPS) throw new Failure(`no answer after ${MAX_STEPS} steps`);
    return handler(request);
  },
});

/**
 * A broken connection fails its query, and also emits an error, which ends Node if nothing listens.
 * @param {import('pg').Pool} pool
 */
function hearErrors(pool) {
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
}

await main(async () => {
  const job = new Job();
  const checkpointer = await openCheckpointer('refund-careful.sqlite', hearErrors);
  const agent = createAgent({
    model: new ChatOpenAI({ model: 'gpt-4o-mini', maxRetries: 0, configuration: { fetch: new Service().fetch } }),
    checkpointer,
    middleware: [stepLimit],
    tools: TOOLS.map(({ name, description, parameters }) =>
      tool((args) => job.run(name, args), { name, description, schema: parameters }),
    ),
  });
  const thread = { configurable: { thread_id: ORDER } };
  /** @returns {Promise<import('langchain').BaseMessage[]>} */
  const history = async () => (await agent.graph.getState(thread)).values.messages ?? [];

  const saved = await history();
  for (const { type, name, text } of saved) if (type === 'tool' && name) job.recall(name, text);

  const input = saved.length > 0 ? null : { messages: [{ role: 'user', content: TASK }] };
  // Each step is saved before the next starts, so a restart repeats at most one.
  const stream = await agent.stream(input, { ...thread, streamMode: 'messages', durability: 'sync', callbacks: [new WholeAnswers()] });
  await stream.pipeTo(new WritableStream());
  job.finish((await history()).at(-1)?.text);
  await checkpointer.deleteThread(ORDER);
});
