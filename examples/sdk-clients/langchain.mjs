import { ChatOpenAI } from "@langchain/openai";
import { apiKey, model, modes, prompt } from "./shared.mjs";

/** @type {(options: { useResponsesApi: boolean, streaming: boolean }) => (url: string) => Promise<import("./shared.mjs").Seen>} */
const mode = ({ useResponsesApi, streaming }) => async (baseURL) => {
  const chat = new ChatOpenAI({ useResponsesApi, model, apiKey, maxRetries: 0, configuration: { baseURL } });
  const chunks = [];
  if (streaming) for await (const chunk of await chat.stream(prompt)) chunks.push(chunk);
  const message = streaming ? chunks.reduce((all, chunk) => all.concat(chunk)) : await chat.invoke(prompt);
  return {
    text: message.text,
    calls: message.tool_calls?.map(({ name, args }) => ({ name, arguments: args })),
    finish: String(message.response_metadata.finish_reason ?? message.response_metadata.status),
  };
};

export default modes({
  chat: mode({ useResponsesApi: false, streaming: false }),
  "chat-stream": mode({ useResponsesApi: false, streaming: true }),
  responses: mode({ useResponsesApi: true, streaming: false }),
  "responses-stream": mode({ useResponsesApi: true, streaming: true }),
});
