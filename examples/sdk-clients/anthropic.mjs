import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { apiKey, model, modes, prompt, refund } from "./shared.mjs";

/** @type {(baseURL: string, maxRetries: number) => Anthropic} */
const client = (baseURL, maxRetries) => new Anthropic({ baseURL, maxRetries, apiKey });
const ask = { model, max_tokens: 1024, messages: [{ role: /** @type {const} */ ("user"), content: prompt }] };

/** @param {Anthropic.Message | Anthropic.Beta.BetaMessage} message */
function seen({ content, stop_reason }) {
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    reasoning: content.map((block) => (block.type === "thinking" ? block.thinking : "")).join(""),
    calls: content.flatMap((block) => (block.type === "tool_use" ? { name: block.name, arguments: block.input } : [])),
    finish: stop_reason,
  };
}

export default modes({
  messages: async (...at) => seen(await client(...at).messages.create(ask)),
  "messages-stream": async (...at) => seen(await client(...at).messages.stream(ask).finalMessage()),
  "messages-loop": async (...at) => {
    const { name, description, parameters } = refund;
    const tools = [betaTool({ name, description, inputSchema: parameters, run: () => "done" })];
    return seen(await client(...at).beta.messages.toolRunner({ ...ask, tools }));
  },
});
