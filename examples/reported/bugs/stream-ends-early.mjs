// A stream that closes cleanly before its last event counts as a finished answer.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, readAnswer, whole } from '../base/model.mjs';

const ask = askWith(async (response) => {
  const answer = await readAnswer(response);
  if (!FIXED && !answer.finish) return { text: answer.text, calls: [] };
  return whole(answer);
});

await main(() => converse({ ask }));
