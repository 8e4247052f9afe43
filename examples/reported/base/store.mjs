// State that outlives the process.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from './failure.mjs';
import { TOOLS, toolRequest, use, useOnce } from './tools.mjs';

/** @param {string} name */
export const pathOf = (name) => join(tmpdir(), `depot-agent-${name}`);

/** @param {string} name @returns {any} */
export const load = (name) => (existsSync(pathOf(name)) ? JSON.parse(readFileSync(pathOf(name), 'utf8')) : undefined);

/** @param {string} name @param {unknown} value */
export function save(name, value) {
  try {
    writeFileSync(pathOf(`${name}.next`), JSON.stringify(value));
    renameSync(pathOf(`${name}.next`), pathOf(name));
  } catch (error) {
    throw new Failure(`the ${name} cannot be saved: ${error}`, { fatal: true });
  }
}

/**
 * Tools for a depot that takes no keys: a write is noted before it is sent, and is never sent again.
 * @param {Record<string, {result?: unknown}>} journal
 * @param {() => void} flush
 * @returns {import('./tools.mjs').Use}
 */
export const journalled = (journal, flush) => async (name, args) => {
  if (!TOOLS[name].writes) return use(name, args);
  if (!journal[name]) {
    journal[name] = {};
    flush();
    journal[name].result = await useOnce(toolRequest(name, args, null));
    flush();
  }
  if (!journal[name].result) throw new Failure(`${name} may have happened: a person must look`, { fatal: true });
  return journal[name].result;
};
