// Each network chunk is decoded alone, so a character that spans two is destroyed.
import { TASK, converse, newSession } from '../base/agent.mjs';
import { decode, parse, raiseErrors, split } from '../base/events.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, gather, whole } from '../base/model.mjs';

/** @param {Response} response */
async function* decodeEach(response) {
  for await (const bytes of response.body ?? []) yield new TextDecoder().decode(bytes);
}

const texts = FIXED ? decode : decodeEach;
const ask = askWith(async (response) => whole(await gather(raiseErrors(parse(split(texts(response)))))));

await main(() => converse({ ask }, newSession(`${TASK} Write in Japanese.`)));
