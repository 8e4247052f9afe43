// The reason why the model stopped is dropped, so an answer cut at the token limit passes for a whole one.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, readAnswer, whole } from '../base/model.mjs';

const ask = askWith(async (response) => {
  const answer = await readAnswer(response);
  return !FIXED && answer.finish ? answer : whole(answer);
});

await main(() => converse({ ask }));
