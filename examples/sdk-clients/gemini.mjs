import { GoogleGenAI } from "@google/genai";
import { apiKey, model, modes, prompt } from "./shared.mjs";

/** @param {string} baseUrl */
const client = (baseUrl) => new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl } });
const ask = { model, contents: prompt };

/** @param {import("@google/genai").GenerateContentResponse[]} chunks */
function seen(chunks) {
  const parts = chunks.flatMap((chunk) => chunk.candidates?.[0].content?.parts ?? []);
  return {
    text: parts.map((part) => (part.thought ? "" : part.text)).join(""),
    reasoning: parts.map((part) => (part.thought ? part.text : "")).join(""),
    calls: chunks.flatMap((chunk) => chunk.functionCalls ?? []).map(({ name = "", args }) => ({ name, arguments: args })),
    finish: chunks.at(-1)?.candidates?.[0].finishReason,
  };
}

export default modes({
  generate: async (url) => seen([await client(url).models.generateContent(ask)]),
  "generate-stream": async (url) => {
    const chunks = [];
    for await (const chunk of await client(url).models.generateContentStream(ask)) chunks.push(chunk);
    return seen(chunks);
  },
  "generate-loop": async (url) => {
    const chat = client(url).chats.create({ model });
    const message = [];
    for await (const chunk of await chat.sendMessageStream({ message: prompt })) {
      for (const { name } of chunk.functionCalls ?? []) message.push({ functionResponse: { name, response: { output: "done" } } });
    }
    return seen([await chat.sendMessage({ message })]);
  },
});
