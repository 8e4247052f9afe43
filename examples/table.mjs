// Rewrites docs/frameworks.md: what each quick start, and its careful version, does under each fault.
// It needs `mishap` on the PATH. `make frameworks` runs it.
//
//   node table.mjs --venvs FOLDER [LANGUAGE]   FOLDER has a virtual environment for each python/requirements*.txt
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const here = fileURLToPath(new URL('.', import.meta.url));
const page = join(here, '../docs/frameworks.md');
const { values: { venvs = '.' }, positionals: only } = parseArgs({ options: { venvs: { type: 'string' } }, allowPositionals: true });

/**
 * @typedef {object} Language
 * @property {Record<string, string[]>} stacks the packages that make up each stack
 * @property {string[]} scenarios
 * @property {() => string} runtime
 * @property {(stack: string, name: string) => string} version of one of a stack's packages
 * @property {(stack: string, careful: boolean) => string[]} agent the end of its `mishap record` line
 * @property {(stack: string) => string[]} [proof] a command that checks the stack's column without mishap
 */

/** @param {string} stack */
const python = (stack) => resolve(venvs, stack === 'crewai' ? 'requirements-crewai' : 'requirements', 'bin/python');
const CHAT = ['--drive', `curl -s $AGENT_URL/chat -H content-type:application/json -d @'${join(here, 'python/chat.json')}'`];

/** @type {Record<string, Language>} */
const LANGUAGES = {
  Python: {
    stacks: {
      openai: ['openai'],
      anthropic: ['anthropic'],
      langgraph: ['langchain', 'langgraph'],
      openai_agents: ['openai-agents'],
      pydantic_ai: ['pydantic-ai-slim'],
      crewai: ['crewai'],
      adk: ['google-adk'],
      litellm: ['litellm'],
      fastapi: ['fastapi'],
    },
    scenarios: ['S012', 'S014', 'S040', 'S054', 'S056', 'S059', 'S062', 'S065', 'S162'],
    runtime: () => run(here, python('openai'), '--version').trim(),
    version: (stack, name) => run(here, python(stack), '-c', `import importlib.metadata as m; print(m.version("${name}"))`).trim(),
    agent: (stack, careful) => [
      ...(stack === 'fastapi' ? CHAT : []),
      ...['--', python(stack), join(here, 'python', `${stack}_${careful ? 'careful' : 'plain'}.py`)],
    ],
    proof: (stack) => [python(stack), join(here, 'python/proofs.py'), stack],
  },
  Node: {
    stacks: {
      openai: ['openai'],
      'vercel-ai': ['ai', '@ai-sdk/openai'],
      'openai-agents': ['@openai/agents'],
      langgraph: ['langchain', '@langchain/langgraph'],
      anthropic: ['@anthropic-ai/sdk'],
      gemini: ['@google/genai'],
      mcp: ['@modelcontextprotocol/sdk'],
    },
    scenarios: ['S012', 'S013', 'S014', 'S005', 'S040', 'S043', 'S050', 'S052', 'S049', 'S056', 'S059', 'S065'],
    runtime: () => `Node ${process.version}`,
    version: (_, name) => JSON.parse(readFileSync(join(here, 'node_modules', name, 'package.json'), 'utf8')).version,
    agent: (stack, careful) => ['--', 'node', join(here, stack, careful ? 'careful.mjs' : 'agent.mjs')],
  },
};

/**
 * @param {string} cwd
 * @param {string[]} command
 */
function run(cwd, ...command) {
  const env = { ...process.env, TMPDIR: cwd, XDG_DATA_HOME: cwd, OPENAI_AGENTS_DISABLE_TRACING: '1' };
  const { status, stdout, stderr, error } = spawnSync(command[0], command.slice(1), { cwd, env, encoding: 'utf8' });
  const isVerdict = command[0] === 'mishap' && (status === 1 || status === 3);
  if (status !== 0 && !isVerdict) throw new Error(`${command.join(' ')}: ${error ?? stdout + stderr}`);
  return stdout;
}

/**
 * Plays the scenarios on one agent, and returns a cell for each.
 * @param {string[]} agent
 * @param {string[]} scenarios
 */
function column(agent, scenarios) {
  return inScratch((dir) => {
    run(dir, 'node', join(here, 'services.mjs'), '--', 'mishap', 'record', '--via', 'SHOP_URL', ...agent);
    run(dir, 'mishap', 'run', '--first-place', ...scenarios);
    const cells = scenarios.map((id) => {
      const tapes = [`${id}.tape`, `${id}-gives-up.tape`].map((name) => join(dir, 'mishap-out', name)).filter(existsSync);
      return tapes.length === 0 ? '–' : cell(JSON.parse(run(dir, 'mishap', 'check', '--json', ...tapes)));
    });
    console.error(agent.at(-1), row(cells));
    return cells;
  });
}

/**
 * @template T
 * @param {(dir: string) => T} work
 */
function inScratch(work) {
  const dir = mkdtempSync(join(tmpdir(), 'frameworks-'));
  try {
    return work(dir);
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/**
 * @typedef {{invariant: string, when: string, also?: Finding[]}} Finding
 * @param {{violations: Finding[], inconclusive: number}} result
 */
function cell({ violations, inconclusive }) {
  const ways = violations.flatMap((finding) => [finding, ...(finding.also ?? [])]);
  const broken = new Set(ways.map(({ invariant, when }) => invariant + (when === 'always' ? '' : '†')));
  return [...broken].join(', ') || (inconclusive > 0 ? '?' : 'held');
}

/** @param {string[]} cells */
const row = (cells) => `| ${cells.join(' | ')} |`;

/** @param {Language} language */
function table({ stacks, scenarios, runtime, version, agent }) {
  const names = Object.keys(stacks);
  /** @type {{name: string, title: string}[]} */
  const listed = JSON.parse(run(here, 'mishap', 'list', 'scenarios', '--json'));
  const naive = names.map((stack) => column(agent(stack, false), scenarios));
  const careful = names.map((stack) => column(agent(stack, true), scenarios).filter((outcome) => outcome !== '–'));
  const versions = names.flatMap((stack) => stacks[stack].map((name) => `${name} ${version(stack, name)}`));

  return `${row(['Scenario', ...names])}
${'|---'.repeat(names.length + 1)}|
${scenarios.map((id, i) => row([`${id} ${listed.find(({ name }) => name === id)?.title}`, ...naive.map((cells) => cells[i])])).join('\n')}
${row(['**The careful version**', ...careful.map((cells) => `${cells.filter((outcome) => outcome === 'held').length} of ${cells.length} held`)])}

On ${runtime()}, with ${versions.join(', ')}.`;
}

const unknown = only.find((name) => !(name in LANGUAGES));
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(LANGUAGES).join(', ')}`);

// A language that was not asked for keeps its section.
const earlier = readFileSync(page, 'utf8').split(/^(?=## )/m);
const sections = Object.entries(LANGUAGES).map(([name, language]) =>
  only.length === 0 || only.includes(name)
    ? `## ${name}\n\n${table(language)}`
    : earlier.find((section) => section.startsWith(`## ${name}\n`))?.trim(),
);

writeFileSync(page, `# Frameworks under faults

<!-- Generated by \`make frameworks\`. -->
One refund agent for each stack in [examples/](../examples), as its quick start writes it, with default settings.
A cell names the invariants that broke. † means only if the model retries, ? inconclusive, and – that the fault cannot happen there.
[A script](../examples/python/proofs.py) finds the same for each Python cell without mishap, by counting at the shop.

${sections.join('\n\n')}
`);

for (const [name, { stacks, proof }] of Object.entries(LANGUAGES)) {
  if (!proof || (only.length > 0 && !only.includes(name))) continue;
  for (const stack of Object.keys(stacks)) {
    inScratch((dir) => console.error(run(dir, 'node', join(here, 'services.mjs'), '--', ...proof(stack))));
  }
}
