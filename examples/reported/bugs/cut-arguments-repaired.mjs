// Arguments that were cut off are closed until they parse, and the tool runs on what is left.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { askWith, readAnswer, whole } from '../base/model.mjs';
import { parseObject } from '../base/tools.mjs';

/** @param {string} text */
const repair = (text) => ['', '}', '"}'].map((end) => text + end).find(parseObject) ?? text;

const ask = askWith(async (response) => {
  const answer = await readAnswer(response);
  if (FIXED || !answer.finish || !answer.calls.length) return whole(answer);
  for (const call of answer.calls) call.function.arguments = repair(call.function.arguments);
  return answer;
});

await main(() => converse({ ask }));
