// A function-calling loop on Google's Gen AI SDK, with default settings.
import { GoogleGenAI } from '@google/genai';
import { shop } from '../shared/plain-shop.mjs';
import { TASK, TOOLS } from '../shared/task.mjs';

const functionDeclarations = TOOLS.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
const chat = new GoogleGenAI({}).chats.create({ model: 'gemini-2.5-flash', config: { tools: [{ functionDeclarations }] } });

let response = await chat.sendMessage({ message: TASK });
while (response.functionCalls?.length) {
  const message = [];
  for (const { id, name = '', args } of response.functionCalls) {
    message.push({ functionResponse: { id, name, response: { result: await shop[name](args) } } });
  }
  response = await chat.sendMessage({ message });
}
console.log(response.text);
