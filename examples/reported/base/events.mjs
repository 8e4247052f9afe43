// Server-sent events, in three stages that an agent can replace one at a time.
import { passing } from './failure.mjs';

/** @param {Response} response */
export async function* decode(response) {
  const decoder = new TextDecoder();
  for await (const bytes of response.body ?? []) yield decoder.decode(bytes, { stream: true });
}

/** @param {AsyncIterable<string>} texts */
export async function* split(texts) {
  let rest = '';
  for await (const text of texts) {
    const lines = (rest + text).split(/\r?\n/);
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

/** @param {AsyncIterable<string>} lines @returns {AsyncGenerator<any>} */
export async function* parse(lines) {
  for await (const line of lines) {
    if (line.startsWith('data:') && line.slice(5).trim() !== '[DONE]') yield JSON.parse(line.slice(5));
  }
}

/** @param {Response} response */
export const events = (response) => parse(split(decode(response)));

/** @param {AsyncIterable<any>} chunks */
export async function* raiseErrors(chunks) {
  for await (const chunk of chunks) {
    if (chunk.error) throw passing(`the stream failed: ${chunk.error.message}`);
    yield chunk;
  }
}
