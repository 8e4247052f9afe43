import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { apiKey, model, modes, prompt, refund } from "./shared.mjs";

/** @type {(api: "chat" | "responses", baseURL: string, maxRetries: number) => Parameters<typeof streamText>[0] & Parameters<typeof generateText>[0]} */
const ask = (api, baseURL, maxRetries) => ({
  model: createOpenAI({ baseURL, apiKey })[api](model),
  prompt,
  maxRetries,
  tools: { refund: tool({ inputSchema: jsonSchema(refund.parameters), execute: () => "done" }) },
});

/** @param {{ text: string, toolCalls: { toolName: string, input: unknown }[], finishReason: string }} step */
const seen = ({ text, toolCalls, finishReason }) => ({
  text,
  calls: toolCalls.map((call) => ({ name: call.toolName, arguments: call.input })),
  finish: finishReason,
});

/** @param {Parameters<typeof streamText>[0]} options */
async function streamed(options) {
  const result = streamText({ ...options, onError() {} });
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return seen((await result.steps)[0]);
}

export default modes({
  chat: async (...at) => seen(await generateText(ask("chat", ...at))),
  "chat-stream": (...at) => streamed(ask("chat", ...at)),
  responses: async (...at) => seen(await generateText(ask("responses", ...at))),
  "responses-stream": (...at) => streamed(ask("responses", ...at)),
  "responses-loop": async (...at) => seen(await generateText({ ...ask("responses", ...at), stopWhen: stepCountIs(2) })),
});
