// The careful version of agent.mjs.
import { GoogleGenAI } from '@google/genai';
import { Failure } from '../shared/failure.mjs';
import { Job, main, MAX_STEPS, requireWhole } from '../shared/job.mjs';
import { Service } from '../shared/service.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

await main(async () => {
  const job = new Job();
  const ai = new GoogleGenAI({ httpOptions: { fetch: new Service().fetch, retryOptions: { attempts: 1 } } });
  const functionDeclarations = TOOLS.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
  const chat = ai.chats.create({ model: 'gemini-2.5-flash', config: { tools: [{ functionDeclarations }] } });

  /** @type {import('@google/genai').Part[]} */
  let message = [{ text: TASK }];
  for (let step = 0; step < MAX_STEPS; step++) {
    const response = await chat.sendMessage({ message });
    requireWhole(response.candidates?.[0]?.finishReason, 'STOP');
    if (!response.functionCalls?.length) return job.finish(response.text);

    message = [];
    for (const { id, name = '', args } of response.functionCalls) {
      message.push({ functionResponse: { id, name, response: { result: await job.run(name, args) } } });
    }
  }
  throw new Failure(`no answer after ${MAX_STEPS} steps`);
});
