import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

/**
 * Opens CHECKPOINT_DB, which is a SQLite file or a postgres:// URL.
 * @param {string} usualFile
 * @param {(pool: import('pg').Pool) => void} [prepare]
 */
export async function openCheckpointer(usualFile, prepare) {
  const address = process.env.CHECKPOINT_DB ?? join(tmpdir(), usualFile);
  if (!address.startsWith('postgres')) return SqliteSaver.fromConnString(address);

  const { PostgresSaver } = await import('@langchain/langgraph-checkpoint-postgres');
  const { Pool } = await import('pg');
  const pool = new Pool({ connectionString: address, allowExitOnIdle: true });
  prepare?.(pool);
  const saver = new PostgresSaver(pool);
  await saver.setup();
  return saver;
}
