import OpenAI from "openai";
import { apiKey, model, modes, parsed, prompt } from "./shared.mjs";

/** @type {(baseURL: string, maxRetries: number) => OpenAI} */
const client = (baseURL, maxRetries) => new OpenAI({ baseURL, maxRetries, apiKey });
const chat = { model, messages: [{ role: /** @type {const} */ ("user"), content: prompt }] };
const ask = { model, input: prompt };

/** @param {OpenAI.ChatCompletion} completion */
function ofChat({ choices: [{ message, finish_reason }] }) {
  const calls = (message.tool_calls ?? []).map((call) =>
    call.type === "function"
      ? { name: call.function.name, arguments: parsed(call.function.arguments) }
      : { name: call.custom.name, arguments: parsed(call.custom.input) },
  );
  return { text: message.content ?? "", calls, finish: finish_reason };
}

/** @param {OpenAI.Responses.Response} response */
function ofResponse({ output, output_text, status }) {
  const calls = output.flatMap((item) => {
    if (item.type === "function_call") return { name: item.name, arguments: parsed(item.arguments) };
    return item.type === "custom_tool_call" ? { name: item.name, arguments: parsed(item.input) } : [];
  });
  const thoughts = output.flatMap((item) => (item.type === "reasoning" ? [...item.summary, ...(item.content ?? [])] : []));
  const reasoning = thoughts.map((part) => part.text).join("");
  return { text: output_text, calls, reasoning, finish: status, kinds: output.map((item) => item.type) };
}

export default modes({
  chat: async (...at) => ofChat(await client(...at).chat.completions.create(chat)),
  "chat-stream": async (...at) => {
    const stream = client(...at).chat.completions.stream({ ...chat, stream_options: { include_usage: true } });
    return ofChat(await stream.finalChatCompletion());
  },
  responses: async (...at) => ofResponse(await client(...at).responses.create(ask)),
  "responses-stream": async (...at) => ofResponse(await client(...at).responses.stream(ask).finalResponse()),
  async stored(...at) {
    const { conversations, responses } = client(...at);
    const { id: conversation } = await conversations.create({ items: [{ role: "developer", content: "Be brief." }] });
    const first = await responses.create({ model, input: prompt, conversation });
    const added = await conversations.items.create(conversation, { items: [{ role: "user", content: "Thanks." }] });
    await conversations.items.delete(added.data[0].id ?? "", { conversation_id: conversation });
    const steps = [];
    for await (const item of conversations.items.list(conversation, { order: "asc", limit: 2 })) steps.push(item.type);
    for await (const item of responses.inputItems.list(first.id)) steps.push(item.type);
    steps.push((await responses.retrieve(first.id)).status, (await conversations.delete(conversation)).object);

    const job = await responses.create({ ...ask, background: true });
    steps.push(job.status, (await responses.retrieve(job.id)).status);
    for await (const event of await responses.retrieve(job.id, { stream: true, starting_after: 1 })) {
      if (event.sequence_number <= 2) steps.push(event.type);
    }
    steps.push((await responses.cancel((await responses.create({ ...ask, background: true })).id)).status);
    await responses.delete(job.id);
    steps.push(await responses.retrieve(job.id).catch((error) => error.status));
    return { text: steps.join(" ") };
  },
  "responses-loop": async (...at) => {
    const { id, output } = await client(...at).responses.create(ask);
    const input = output
      .filter((item) => item.type === "function_call")
      .map(({ call_id }) => ({ type: /** @type {const} */ ("function_call_output"), call_id, output: "done" }));
    return ofResponse(await client(...at).responses.create({ model, input, previous_response_id: id }));
  },
});
