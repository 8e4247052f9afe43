const { Pool } = require('../../../examples/node_modules/pg');

const INSERT = 'insert into credits (id, note) values ($1, $2)';

async function main() {
  const pool = new Pool({ connectionString: process.argv[2] });
  await pool.query(INSERT, [1, "it's é"]);
  const db = await pool.connect();
  await db.query('begin');
  await db.query(INSERT, [2, null]);
  await db.query('rollback');
  for (let done = false; !done; ) {
    await db.query('begin isolation level serializable');
    await db.query(INSERT, [3, null]);
    done = await db.query('commit').catch((error) => console.log(error.code));
  }
  db.release();
  await Promise.all([4, 5].map((id) => pool.query(INSERT, [id, null])));
  await pool.end();
}

main();
