// The session's lock is never taken back from a process that died, so no later run can start.
import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { converse } from '../base/agent.mjs';
import { main, passing } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { retry } from '../base/retry.mjs';
import { pathOf } from '../base/store.mjs';

const LOCK = pathOf('lock');

function holderLives() {
  try {
    const holder = Number(readlinkSync(LOCK));
    return holder !== process.pid && process.kill(holder, 0);
  } catch {
    return false;
  }
}

async function lock() {
  if (FIXED && !holderLives()) rmSync(LOCK, { force: true });
  try {
    symlinkSync(String(process.pid), LOCK);
  } catch {
    throw passing('the session is locked');
  }
  process.on('exit', () => rmSync(LOCK, { force: true }));
}

await main(async () => {
  await retry(lock);
  return converse();
});
