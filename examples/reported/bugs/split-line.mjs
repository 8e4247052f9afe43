// Each network chunk is taken for whole lines, and a line that does not parse is skipped.
import { converse } from '../base/agent.mjs';
import { decode, events, raiseErrors } from '../base/events.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, gather, whole } from '../base/model.mjs';
import { parseObject } from '../base/tools.mjs';

/** @param {Response} response */
async function* eventsPerChunk(response) {
  for await (const text of decode(response)) {
    for (const line of text.split('\n')) {
      const chunk = line.startsWith('data:') && parseObject(line.slice(5));
      if (chunk) yield chunk;
    }
  }
}

const chunks = FIXED ? events : eventsPerChunk;
const ask = askWith(async (response) => whole(await gather(raiseErrors(chunks(response)))));

await main(() => converse({ ask }));
