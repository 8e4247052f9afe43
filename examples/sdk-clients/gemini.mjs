import { GoogleGenAI } from "@google/genai";
import { apiKey, model, modes, parsed, prompt } from "./shared.mjs";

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

/** @param {import("@google/genai").Interactions.Content[] | undefined} content */
const textOf = (content = []) => content.map((piece) => (piece.type === "text" ? piece.text : "")).join("");

/** @param {import("@google/genai").Interactions.Interaction} interaction */
function seenSteps({ steps = [], status }) {
  return {
    text: steps.map((step) => (step.type === "model_output" ? textOf(step.content) : "")).join(""),
    reasoning: steps.map((step) => (step.type === "thought" ? textOf(step.summary) : "")).join(""),
    calls: steps.flatMap((step) => (step.type === "function_call" ? { name: step.name, arguments: step.arguments } : [])),
    finish: status,
  };
}

export default modes({
  async interact(url, maxRetries) {
    return seenSteps(await client(url).interactions.create({ model, input: prompt }, { maxRetries }));
  },
  async "interact-stream"(url, maxRetries) {
    const all = { text: "", reasoning: "", finish: "" };
    /** @type {Map<number, { name: string, input: string }>} */
    const calls = new Map();
    for await (const event of await client(url).interactions.create({ model, input: prompt, stream: true }, { maxRetries })) {
      if (event.event_type === "error") throw new Error(event.error?.message);
      if (event.event_type === "interaction.completed") all.finish = event.interaction.status;
      if (event.event_type === "step.start" && event.step.type === "function_call") {
        calls.set(event.index, { name: event.step.name, input: "" });
      }
      if (event.event_type !== "step.delta") continue;
      const { delta } = event;
      const call = calls.get(event.index);
      if (delta.type === "text") all.text += delta.text;
      if (delta.type === "thought_summary" && delta.content) all.reasoning += textOf([delta.content]);
      if (delta.type === "arguments_delta" && call) call.input += delta.arguments;
    }
    return { ...all, calls: [...calls.values()].map(({ name, input }) => ({ name, arguments: parsed(input || "{}") })) };
  },
  async "interact-loop"(url) {
    const { interactions } = client(url);
    const { id, steps = [] } = await interactions.create({ model, input: prompt });
    const type = /** @type {const} */ ("function_result");
    const input = steps.flatMap((step) => (step.type === "function_call" ? { type, call_id: step.id, result: "done" } : []));
    return seenSteps(await interactions.create({ model, input, previous_interaction_id: id }));
  },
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
