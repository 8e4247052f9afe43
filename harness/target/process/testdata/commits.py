"""Commits three rows one by one, with a rollback between. A second start only says how many there are."""

import os
import sqlite3
import sys

restarted = os.path.exists("started.lock")
open("started.lock", "w").close()
db = sqlite3.connect("state.db", isolation_level=None, timeout=0)
if not restarted:
    db.executescript(sys.argv[1] + "; PRAGMA cache_size = 2")  # each transaction spills before its end
    for end in ("COMMIT", "ROLLBACK", "COMMIT", "COMMIT"):
        try:
            db.executescript(f"""BEGIN; INSERT INTO rows VALUES (randomblob(40000));
                UPDATE rows SET data = randomblob(40000); UPDATE rows SET data = randomblob(40000); {end}""")
        except sqlite3.OperationalError:
            db.rollback()
print(db.execute("SELECT count(*) FROM rows").fetchone()[0], db.execute("PRAGMA integrity_check").fetchone()[0])
