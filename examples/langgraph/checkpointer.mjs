import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

/**
 * Opens CHECKPOINT_DB, which is a SQLite file or a postgres:// URL.
 * @param {string} usualFile
 */
export async function openCheckpointer(usualFile) {
  const address = process.env.CHECKPOINT_DB ?? join(tmpdir(), usualFile);
  if (!address.startsWith('postgres')) return SqliteSaver.fromConnString(address);

  const { PostgresSaver } = await import('@langchain/langgraph-checkpoint-postgres');
  const { Pool } = await import('pg');
  const saver = new PostgresSaver(new Pool({ connectionString: address, allowExitOnIdle: true }));
  await saver.setup();
  return saver;
}
