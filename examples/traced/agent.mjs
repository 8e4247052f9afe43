// A support agent on the Vercel AI SDK, with the SDK's own tracing. Each argument is a customer's request.
import { openai } from '@ai-sdk/openai';
import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
import { shop } from '../shared/plain-shop.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

const AT_ONCE = 4;

const tools = Object.fromEntries(
  TOOLS.map(({ name, description, parameters }) => [name, tool({ description, inputSchema: jsonSchema(parameters), execute: shop[name] })]),
);
const requests = process.argv.length > 2 ? process.argv.slice(2) : [TASK];

async function work() {
  for (let prompt; (prompt = requests.shift()); ) {
    const { text } = await generateText({
      model: openai('gpt-4o-mini'),
      prompt,
      tools,
      stopWhen: stepCountIs(10),
      experimental_telemetry: { isEnabled: true },
    });
    console.log(text);
  }
}

await Promise.all(Array.from({ length: AT_ONCE }, work));
