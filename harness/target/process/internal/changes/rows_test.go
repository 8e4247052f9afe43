package changes

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"
	"github.com/tidwall/gjson"
)

const pageSize = 512 // small, so that trees are deep and rows overflow

type database struct {
	*testing.T
	conn *sqlite3.Conn
	path string
}

func open(t *testing.T, setup string) database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shop.db")
	conn, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	db := database{t, conn, path}
	db.commit(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA synchronous = off; %s", pageSize, setup))
	return db
}

// commit returns the file on both sides of some statements, and the pages that differ.
func (db database) commit(sql string) (before, after []byte, pages []uint32) {
	db.Helper()
	before, _ = os.ReadFile(db.path)
	if err := db.conn.Exec(sql); err != nil {
		db.Fatal(sql, err)
	}
	after, _ = os.ReadFile(db.path)
	for at := 0; at < len(after); at += pageSize {
		if at >= len(before) || !bytes.Equal(before[at:at+pageSize], after[at:at+pageSize]) {
			pages = append(pages, uint32(at/pageSize+1))
		}
	}
	return before, after, pages
}

func (db database) rows(sql string) []Record {
	db.Helper()
	before, after, pages := db.commit(sql)
	return Rows(image(before), image(after), pages)
}

func image(data []byte) Image { return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))) }

func told(name string, records []Record) (lines []string) {
	for _, r := range records {
		request := r.Request(name)
		line := request.Name + " " + gjson.GetBytes(request.Body, "values").Raw
		if r.Repeatable {
			line += " repeatable"
		}
		if r.sole && !r.Repeatable {
			line += " sole"
		}
		if r.Uncounted != "" {
			line += " uncounted"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestTheRowsOfACommit(t *testing.T) {
	const wallets = `CREATE TABLE t(id INTEGER PRIMARY KEY, "order id" TEXT UNIQUE, balance DECIMAL(9, 2), at TEXT);
		INSERT INTO t VALUES (1, 'A100', 100, '2026-01-15 10:00:00');`
	const many = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1001) INSERT INTO t SELECT i FROM n`
	for name, c := range map[string]struct{ setup, sql, want string }{
		"an insert lacks the id that it was given": {
			wallets, `INSERT INTO t VALUES (NULL, 'B2', -5, NULL)`, `INSERT t {"order id":"B2","balance":-5,"at":null}`,
		},
		"a chosen id stays": {wallets, `INSERT INTO t(id) VALUES (70)`, `INSERT t {"id":70,"order id":null,"balance":null,"at":null}`},
		"a sum":             {wallets, `UPDATE t SET balance = balance + 49.99`, `UPDATE t {"balance":49.99,"order id":"A100"}`},
		"a delete": {
			wallets, `DELETE FROM t`, `DELETE t {"id":1,"order id":"A100","balance":100,"at":"2026-01-15 10:00:00"} repeatable`,
		},
		"a repeated upsert": {wallets, `REPLACE INTO t VALUES (NULL, 'A100', 100, '2026-01-15 10:00:07')`, ``},
		"a conflict":        {wallets, `INSERT OR IGNORE INTO t VALUES (NULL, 'A100', 5, NULL)`, ``},
		"a status": {
			`CREATE TABLE t(o, status); INSERT INTO t VALUES ('A100', 0)`, `UPDATE t SET status = 2`,
			`UPDATE t {"status":2,"o":"A100"} repeatable`,
		},
		"a vacuum":     {`CREATE TABLE t(a); INSERT INTO t VALUES (1), (2), (3); DELETE FROM t WHERE a = 1`, `VACUUM`, ``},
		"a new column": {wallets, `ALTER TABLE t ADD COLUMN note`, ``},
		"no rowid": {
			"CREATE TABLE t(a, /* b, */ [b], c AS (a + 1), d, PRIMARY KEY (d, B)) WITHOUT ROWID", `INSERT INTO t VALUES (1, x'00ff', 'k')`,
			`INSERT t {"d":"k","b":"(2 bytes)","a":1}`,
		},
		"a new file":        {``, `CREATE TABLE t(a); INSERT INTO t VALUES ('{"n": 1}')`, `INSERT t {"a":{"n":1}}`},
		"UTF-16":            {`PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(é)`, `INSERT INTO t VALUES ('€5')`, `INSERT t {"é":"€5"}`},
		"too many to count": {`CREATE TABLE t(a)`, many, `INSERT t {"a":1} uncounted`},
		"only an overflow page": {
			`CREATE TABLE t(a, b); INSERT INTO t VALUES (zeroblob(3000), 'old')`, `UPDATE t SET b = 'new'`, `UPDATE t {"b":"new"} repeatable`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(told("shop.db", open(t, c.setup).rows(c.sql)), "\n"); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// SQLite's own triggers say what changed.
func TestRandomCommitsAgreeWithSQLite(t *testing.T) {
	for _, kind := range [][2]string{{"", ""}, {"", "WITHOUT ROWID"}, {"PRAGMA auto_vacuum = full; PRAGMA secure_delete = on;", ""}} {
		db := open(t, kind[0]+`CREATE TABLE t(k TEXT PRIMARY KEY, v) `+kind[1]+`; CREATE INDEX i ON t(v); CREATE TEMP TABLE did(what);
			CREATE TEMP TRIGGER a AFTER INSERT ON t BEGIN INSERT INTO did VALUES ('INSERT ' || new.k); END;
			CREATE TEMP TRIGGER b AFTER UPDATE ON t BEGIN INSERT INTO did VALUES ('UPDATE ' || new.k); END;
			CREATE TEMP TRIGGER c AFTER DELETE ON t BEGIN INSERT INTO did VALUES ('DELETE ' || old.k); END;`)
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 200 {
			sql, key := "", fmt.Sprintf("'k%d%%'", random.IntN(60))
			value := fmt.Sprintf("'%sr%03d'", strings.Repeat("x", []int{3, 90, 1500}[random.IntN(3)]), round)
			switch random.IntN(4) {
			case 0:
				sql = "DELETE FROM t WHERE k LIKE " + key
			case 1:
				sql = fmt.Sprintf("UPDATE t SET v = substr(v, 1, length(v) - 3) || '%03d' WHERE k LIKE %s", round, key)
			default:
				for range 8 {
					sql += fmt.Sprintf("INSERT OR IGNORE INTO t VALUES ('k%d', %s);", random.IntN(5000), value)
				}
			}
			var got, want []string
			for _, r := range db.rows("DELETE FROM did;" + sql) {
				got = append(got, fmt.Sprint(r.Verb, " ", valueOf(r.fields, "k")))
			}
			did, _, _ := db.conn.Prepare("SELECT what FROM did ORDER BY 1")
			for did.Step() {
				want = append(want, did.ColumnText(0))
			}
			_ = did.Close()
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("%q, round %d: %s", kind, round, cmp.Diff(want, got))
			}
		}
	}
}

type countingFile struct {
	io.ReaderAt
	reads int
}

func (f *countingFile) ReadAt(b []byte, at int64) (int, error) {
	f.reads++
	return f.ReaderAt.ReadAt(b, at)
}

func TestACommitInABigDatabaseReadsLittleOfIt(t *testing.T) {
	db := open(t, `CREATE TABLE t(a); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
		INSERT INTO t SELECT zeroblob(200) FROM n`)
	before, after, pages := db.commit(`INSERT INTO t VALUES (1)`)
	file := &countingFile{ReaderAt: bytes.NewReader(after)}
	records := Rows(image(before), io.NewSectionReader(file, 0, int64(len(after))), pages)
	if all := len(after) / pageSize; len(records) != 1 || file.reads > all/40 {
		t.Errorf("%d records, from %d of %d pages", len(records), file.reads, all)
	}
}

func TestADamagedDatabaseIsSurvived(t *testing.T) {
	db := open(t, `CREATE TABLE t(k PRIMARY KEY, v) WITHOUT ROWID; CREATE TABLE u(a INTEGER PRIMARY KEY, b)`)
	before, after, pages := db.commit(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
		INSERT INTO t SELECT i, zeroblob(i * 9) FROM n; INSERT INTO u SELECT * FROM t`)
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		damaged := bytes.Clone(after)
		for range 20 {
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		}
		for _, records := range [][]Record{Rows(image(before), image(damaged), pages), Rows(image(damaged), image(after), pages)} {
			if len(records) == 1 && records[0].Uncounted != "" {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
