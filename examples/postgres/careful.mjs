// Credits a wallet once: a unique key and the credit are committed together.
import { addToWallet, runWalletAgent } from './wallet.mjs';

await runWalletAgent(async (db, order, amount) => {
  await db.query('BEGIN');
  const { rowCount } = await db.query('INSERT INTO credits (key) VALUES ($1) ON CONFLICT DO NOTHING', [`refund-${order}`]);
  if (rowCount) await addToWallet(db, order, amount);
  await db.query('COMMIT');
});
