// A tool call cut at the token limit is taken for bad formatting, and the model is asked again without a limit.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange } from '../base/http.mjs';
import { ask, chat, readAnswer, whole } from '../base/model.mjs';
import { retry } from '../base/retry.mjs';
import { parseObject } from '../base/tools.mjs';

/** @type {import('../base/model.mjs').Ask} */
async function askUntilItParses(messages) {
  for (;;) {
    const answer = await retry(async () => {
      const got = await exchange(chat(messages), readAnswer);
      return got.finish === 'length' && got.calls.length ? got : whole(got);
    });
    if (answer.calls.every((call) => parseObject(call.function.arguments))) return answer;
  }
}

await main(() => converse({ ask: FIXED ? ask : askUntilItParses }));
