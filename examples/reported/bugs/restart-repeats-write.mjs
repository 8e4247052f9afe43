// Nothing on disk says which tools have run, so a restart runs them again.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { journalled, load, save } from '../base/store.mjs';

const journal = load('journal') ?? {};
const flush = FIXED ? () => save('journal', journal) : () => {};

await main(() => converse({ use: journalled(journal, flush) }));
