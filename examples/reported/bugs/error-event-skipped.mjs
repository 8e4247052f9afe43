// An error sent inside a stream has no choices, so it is skipped, and what came before it is the answer.
import { converse } from '../base/agent.mjs';
import { events } from '../base/events.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, gather, readAnswer, whole } from '../base/model.mjs';

const ask = askWith(async (response) => {
  if (FIXED) return whole(await readAnswer(response));
  const answer = await gather(events(response));
  return answer.finish ? whole(answer) : answer;
});

await main(() => converse({ ask }));
