import sys

import psycopg

INSERT = "insert into credits (id, note) values (%s, %s)"

with psycopg.connect(sys.argv[1], autocommit=True) as db:
    db.execute(INSERT, (1, "it's é"))
    with db.transaction(force_rollback=True):
        db.execute(INSERT, (2, None))
    db.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
    while True:
        try:
            with db.pipeline(), db.transaction():
                db.execute(INSERT, (3, None))
            break
        except psycopg.errors.SerializationFailure as error:
            print(error.sqlstate)
    db.cursor().executemany(INSERT, [(4, None), (5, None)])
    with db.cursor().copy("copy credits from stdin") as copy:
        copy.write_row((6, "copied"))
