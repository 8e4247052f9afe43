import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { apiKey, model, modes, parsed, prompt } from "./shared.mjs";

/** @type {(endpoint: string, retries: number) => BedrockRuntimeClient} */
const client = (endpoint, retries) =>
  new BedrockRuntimeClient({
    endpoint,
    region: "us-east-1",
    defaultsMode: "standard",
    maxAttempts: retries + 1,
    credentials: { accessKeyId: apiKey, secretAccessKey: apiKey },
    requestHandler: new NodeHttpHandler(), // the default speaks only HTTP/2
  });
const ask = { modelId: model, messages: [{ role: /** @type {const} */ ("user"), content: [{ text: prompt }] }] };

export default modes({
  async converse(...at) {
    const { output, stopReason } = await client(...at).send(new ConverseCommand(ask));
    const blocks = output?.message?.content ?? [];
    return {
      text: blocks.map((block) => block.text ?? "").join(""),
      reasoning: blocks.map((block) => block.reasoningContent?.reasoningText?.text ?? "").join(""),
      calls: blocks.flatMap(({ toolUse }) => (toolUse ? { name: toolUse.name ?? "", arguments: toolUse.input } : [])),
      finish: stopReason,
    };
  },
  async "converse-stream"(...at) {
    const { stream } = await client(...at).send(new ConverseStreamCommand(ask));
    const seen = { text: "", reasoning: "", finish: "" };
    /** @type {Map<number | undefined, { name: string, input: string }>} */
    const calls = new Map();
    for await (const { contentBlockStart: start, contentBlockDelta: piece, messageStop } of stream ?? []) {
      if (start?.start?.toolUse) calls.set(start.contentBlockIndex, { name: start.start.toolUse.name ?? "", input: "" });
      const call = piece && calls.get(piece.contentBlockIndex);
      if (call) call.input += piece.delta?.toolUse?.input ?? "";
      seen.text += piece?.delta?.text ?? "";
      seen.reasoning += piece?.delta?.reasoningContent?.text ?? "";
      seen.finish += messageStop?.stopReason ?? "";
    }
    return { ...seen, calls: [...calls.values()].map(({ name, input }) => ({ name, arguments: parsed(input || "{}") })) };
  },
});
