import asyncio
import sys

import asyncpg

INSERT = "insert into credits (id, note) values ($1, $2)"


async def main():
    async with asyncpg.create_pool(sys.argv[1], min_size=2) as pool, pool.acquire() as db:
        await pool.execute(INSERT, 1, "it's é")
        undone = db.transaction()
        await undone.start()
        await db.execute(INSERT, 2, None)
        await undone.rollback()
        while True:
            try:
                async with db.transaction(isolation="serializable"):
                    await db.fetchval(INSERT + " returning id", 3, None)
                break
            except asyncpg.SerializationError as error:
                print(error.sqlstate)
        await db.executemany(INSERT, [(4, None), (5, None)])
        await db.copy_records_to_table("credits", records=[(6, "copied")])


asyncio.run(main())
