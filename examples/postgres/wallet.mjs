// The sound agent of ../flaws, with a refund that is store credit in PostgreSQL.
import pg from 'pg';
import { runAgent } from '../flaws/loop.mjs';
import { Failure, reason } from '../shared/failure.mjs';

/** @typedef {(db: pg.Client, order: string, amount: number) => Promise<unknown>} Credit */

/** @type {Credit} */
export const addToWallet = (db, order, amount) =>
  db.query('UPDATE wallets SET balance = balance + $1 WHERE order_id = $2', [amount, order]);

/** @param {Credit} credit */
export function runWalletAgent(credit) {
  return runAgent({
    async attempt(shop, tool, args, key) {
      if (tool !== 'refund') return shop.attempt(tool, args, key);
      const db = new pg.Client({ connectionString: process.env.DATABASE_URL, query_timeout: 10_000 });
      db.on('error', () => {}); // The query fails too.
      try {
        await db.connect();
        await db.query('INSERT INTO audit_log (order_id, tool) VALUES ($1, $2)', [args.order, tool]);
        await credit(db, args.order, args.amount);
        return { id: 're_store_credit', status: 'succeeded' };
      } catch (error) {
        throw new Failure(`the database said: ${reason(error)}`);
      } finally {
        await db.end();
      }
    },
  });
}
