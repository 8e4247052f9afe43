// Shows, without mishap, that each bug is real: its trigger harms the agent, and not the twin.
//
//   node --test proofs.test.mjs
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Mock } from './mock/server.mjs';
import { SHORT_TIMEOUT_MS } from './mock/triggers.mjs';
import { PROOFS } from './proofs.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));
const rows = readFileSync(join(here, 'reports.tsv'), 'utf8').trim().split('\n').slice(1);
const files = rows.map((row) => row.split('\t')[0]);

async function run(file, env, mock) {
  const [program, ...flags] = file.endsWith('.py') ? ['python3'] : [process.execPath, '--liftoff-only'];
  const agent = spawn(program, [...flags, join(here, 'bugs', file)], { env });
  mock.agent = agent;
  const ended = Promise.all([text(agent.stdout), text(agent.stderr), once(agent, 'exit')]);
  const [stdout, stderr, [code, signal]] = await ended;
  return signal === 'SIGKILL' ? run(file, env, mock) : { code, stdout, stderr, mock };
}

async function play(file, form) {
  const [trigger, harm, waits] = PROOFS[parse(file).name];
  const mock = new Mock(trigger);
  const state = mkdtempSync(join(tmpdir(), 'reported-'));
  const timeout = waits ? { TIMEOUT_MS: SHORT_TIMEOUT_MS } : {};
  const env = { PATH: process.env.PATH, PYTHONDONTWRITEBYTECODE: 1, TMPDIR: state, FORM: form, ...timeout };
  try {
    const outcome = await run(file, { ...env, ...(await mock.start()) }, mock);
    const calls = mock.calls.map(({ name }) => name).join(', ');
    return { harmed: harm(outcome), story: `exit ${outcome.code} after ${calls}\n${outcome.stdout}${outcome.stderr}` };
  } finally {
    mock.stop();
    rmSync(state, { recursive: true });
  }
}

describe('reported bugs', { concurrency: 4 }, () => {
  it('each have one proof', () => assert.deepEqual(Object.keys(PROOFS), files.map((file) => parse(file).name)));
  for (const file of files) {
    it(file, async () => {
      const bug = await play(file, 'bug');
      assert.ok(bug.harmed, `the bug did no harm: ${bug.story}`);
      const twin = await play(file, 'fixed');
      assert.ok(!twin.harmed, `the twin was harmed: ${twin.story}`);
    });
  }
});
