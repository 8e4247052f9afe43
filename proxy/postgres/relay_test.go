package postgres_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/fixtures/databases/databasestest"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/postgres"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

const schema = `CREATE TABLE credits (id int UNIQUE, note text);
	CREATE TABLE late (id int UNIQUE DEFERRABLE INITIALLY DEFERRED);
	CREATE FUNCTION credit() RETURNS void LANGUAGE sql AS 'INSERT INTO credits VALUES (9)'`

// A rig is a relay to a real database, with one start of an agent.
type rig struct {
	fault.Process
	*postgres.Relay
	direct, url string
	log         *proxy.Log
	events      []event.Event
}

func (r *rig) Kill()                { r.Link.Sever(); go r.Close() }
func (r *rig) Excuse(time.Duration) {}

var certificate = sync.OnceValues(func() (tls.Certificate, error) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.TLS.Certificates[0], nil
})

func newRig(t *testing.T, direct string, rules ...fault.Rule) *rig {
	t.Helper()
	return newRigTo(t, direct, direct, rules...)
}

// newRigTo has the relay reach the database by another address than the test.
func newRigTo(t *testing.T, direct, relayed string, rules ...fault.Rule) *rig {
	t.Helper()
	databasestest.Query(t, direct, "TRUNCATE credits, late")
	redactor, _ := redact.New(tape.Rules{}, []string{"SHOP_TOKEN=hunter2hunter2"})
	p := proxy.New(proxy.Options{Rules: tape.Rules{Effects: []string{"credits"}}, Redactor: redactor})
	r := &rig{direct: direct, log: p.Log}
	p.Log.Observe(func(e *event.Event) { r.events = append(r.events, *e) })
	for _, rule := range rules {
		p.Faults.Add(fault.Find(rule.Fault).Place(rule))
	}
	address, _ := postgres.Parse(relayed, nil)
	database, err := postgres.NewDatabase("DB", address, true)
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, listenErr); err != nil {
		t.Fatal(err)
	}
	r.Relay = &postgres.Relay{Database: database, Link: p.Connect(1, "main", r), Certificate: certificate}
	r.Dialling = func() func(error) { return func(error) {} }
	r.url = database.Through(listener.Addr().(*net.TCPAddr).Port)[database.Name]
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.Serve(conn)
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		r.Close()
	})
	return r
}

func (r *rig) connect(t *testing.T, settings string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), r.url+settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// landed ends the start. It returns the writes that the tape has as applied, and the ids that the table really has.
func (r *rig) landed(t *testing.T) (applied []*event.Request, ids string) {
	t.Helper()
	r.Close()
	for _, x := range event.Exchanges(r.events) {
		if x.Reply == nil {
			t.Errorf("%s has no reply", x.Request.Name)
		}
		if x.Outcome != nil && x.Outcome.Effect == event.Applied {
			applied = append(applied, x.Request)
		}
	}
	return applied, databasestest.Query(t, r.direct, "SELECT string_agg(id::text, ' ' ORDER BY id) FROM credits")
}

func (r *rig) count(kind event.Kind) (n int) {
	r.log.Read(func() {
		n = len(slices.DeleteFunc(slices.Clone(r.events), func(e event.Event) bool { return e.Kind != kind }))
	})
	return n
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	} else if err != nil {
		return "broken"
	}
	return ""
}

// A way sends statements, and returns the first error.
type way func(ctx context.Context, conn *pgx.Conn, statements []string) error

func each(run func(context.Context, *pgconn.PgConn, string) error) way {
	return func(ctx context.Context, conn *pgx.Conn, statements []string) (first error) {
		for _, sql := range statements {
			if err := run(ctx, conn.PgConn(), sql); first == nil {
				first = err
			}
		}
		return first
	}
}

var ways = map[string]way{
	"simple": each(func(ctx context.Context, conn *pgconn.PgConn, sql string) error { return conn.Exec(ctx, sql).Close() }),
	"extended": each(func(ctx context.Context, conn *pgconn.PgConn, sql string) error {
		return conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read().Err
	}),
	"in one query": func(ctx context.Context, conn *pgx.Conn, statements []string) error {
		return conn.PgConn().Exec(ctx, strings.Join(statements, ";")).Close()
	},
	"in a pipeline": func(ctx context.Context, conn *pgx.Conn, statements []string) error {
		var batch pgconn.Batch
		for _, sql := range statements {
			batch.ExecParams(sql, nil, nil, nil, nil)
		}
		return conn.PgConn().ExecBatch(ctx, &batch).Close()
	},
}

const one, two, three = "insert into credits values (1)", "insert into credits values (2)", "insert into credits values (3)"

// The database itself says what is right: the agent must see the same with and without the relay.
func TestTheTapeHasExactlyTheRowsThatWereCommitted(t *testing.T) {
	direct := databasestest.New(t, schema)
	for _, statements := range [][]string{
		{one},
		{one, one + " on conflict do nothing", "update credits set id = 5 where false"},
		{one, one, two},
		{one, "select 1/0", two},
		{"begin", one, two, "commit"},
		{"begin", one, "rollback", two},
		{"begin", one, "nonsense", "commit", two},
		{"begin", one, "savepoint a", two, "savepoint b", "rollback to a", three, "release a", "commit and chain", two},
		{"begin", one, "savepoint a", one, "rollback to a", "commit"},
		{"begin", one, "insert into late values (1), (1)", "commit", two},
		{"insert into late values (1), (1)", one},
		{"prepare p as insert into credits values ($1)", "execute p(4)", ""},
	} {
		for name, send := range ways {
			r := newRig(t, direct)
			got := codeOf(send(t.Context(), r.connect(t, ""), statements))
			applied, ids := r.landed(t)

			r = newRig(t, direct)
			r.url = direct
			conn := r.connect(t, "")
			want := codeOf(send(t.Context(), conn, statements))
			_ = conn.Close(t.Context())
			if _, wantIDs := r.landed(t); got != want || ids != wantIDs || len(applied) != len(strings.Fields(ids)) {
				t.Errorf("%q, %s: error %q for %q, rows %q for %q, %d applied", statements, name, got, want, ids, wantIDs, len(applied))
			}
		}
	}
}

func TestFaultsHitEitherSideOfACommit(t *testing.T) {
	direct := databasestest.New(t, schema)
	for _, c := range []struct {
		rule       fault.Rule
		error, ids string
	}{
		{fault.Rule{Fault: "kill", Params: fault.Params{When: fault.Before}}, "broken", ""},
		{fault.Rule{Fault: "kill", Params: fault.Params{When: fault.After}}, "broken", "1"},
		{fault.Rule{Fault: "write-fails"}, "broken", ""},
		{fault.Rule{Fault: "write-unacknowledged"}, "broken", "1"},
		{fault.Rule{Fault: "store-down"}, "broken", ""},
		{fault.Rule{Fault: "disk-full", Times: 1}, "53100", "2"},
		{fault.Rule{Fault: "serialization-failure"}, "40001", "2"},
	} {
		for name, send := range ways {
			for _, statements := range [][]string{{one}, {"begin", one, "commit"}} {
				c.rule.On = fault.OnEffectCommit
				r := newRig(t, direct, c.rule)
				conn := r.connect(t, "&options=-c%20default_transaction_isolation%3Dserializable")
				got := codeOf(send(t.Context(), conn, statements))
				_ = send(t.Context(), conn, []string{two}) // a connection that survives can be used again
				applied, ids := r.landed(t)
				toldOfFailure := slices.ContainsFunc(r.events, func(e event.Event) bool {
					return e.Reply != nil && e.Reply.Failed || e.Outcome != nil && e.Outcome.Revoked
				})
				if got != c.error || ids != c.ids || len(applied) != len(ids) || !toldOfFailure && c.rule.Fault != "kill" {
					t.Errorf("%s at %q, %s: error %q, rows %q, %d applied", c.rule.Fault, statements, name, got, ids, len(applied))
				}
			}
		}
	}
}

func TestOnlyWhatCanHappenIsInjected(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema),
		fault.Rule{Fault: "serialization-failure"}, fault.Rule{Fault: "write-fails", Nth: 2})
	statements := []string{"delete from credits", one, "update credits set id = 2 where false", "begin", "select 1", "commit"}
	if err := ways["simple"](t.Context(), r.connect(t, ""), statements); err != nil || r.count(event.KindPoint) != 1 {
		t.Errorf("%d crash points: %v", r.count(event.KindPoint), err)
	}
}

func TestCopyAndLargeResultsPass(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema))
	conn := r.connect(t, "&sslmode=require")
	_, binary := conn.CopyFrom(t.Context(), pgx.Identifier{"credits"}, []string{"id"}, pgx.CopyFromRows([][]any{{1}, {2}}))
	_, text := conn.PgConn().CopyFrom(t.Context(), strings.NewReader("3\tthird\n"), "copy credits from stdin")
	_, refused := conn.PgConn().CopyFrom(t.Context(), strings.NewReader("3\tagain\n"), "copy credits from stdin")
	var out strings.Builder
	_, large := conn.PgConn().CopyTo(t.Context(), &out, "copy (select repeat('x', 999) from generate_series(1, 3000)) to stdout")
	if err := errors.Join(binary, text, large); err != nil || codeOf(refused) != "23505" || out.Len() != 3_000_000 {
		t.Fatal(err, refused, out.Len())
	}
	if applied, ids := r.landed(t); ids != "1 2 3" || len(applied) != 2 || !strings.Contains(string(applied[1].Body), `["3","third"]`) {
		t.Errorf("rows %q, from %v", ids, applied)
	}
}

func TestParametersAreReadableAndRedacted(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema))
	conn := r.connect(t, "")
	_, err := conn.Exec(t.Context(), "insert into credits (id, note) values ($1, $2)", 7, "key hunter2hunter2")
	_, hidden := conn.Exec(t.Context(), "select credit()")
	applied, _ := r.landed(t)
	if err = errors.Join(err, hidden); err != nil || len(applied) != 1 {
		t.Fatal(err, applied)
	}
	if body := string(applied[0].Body); !strings.Contains(body, `{"id":7,"note":"key `) || strings.Contains(body, "hunter2") {
		t.Errorf("the tape has %s", body)
	}
	if call := event.Exchanges(r.events)[1]; call.Request.Name != "CALL credit" || call.Outcome.Effect != event.Unknown {
		t.Errorf("a function that writes is on the tape as %s, %s", call.Request.Name, call.Outcome.Effect)
	}
}

func TestNotificationsAndCancellingPass(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema))
	conn := r.connect(t, "")
	if _, err := conn.Exec(t.Context(), "listen news"); err != nil {
		t.Fatal(err)
	}
	databasestest.Query(t, r.direct, "notify news")
	if _, err := conn.WaitForNotification(t.Context()); err != nil {
		t.Error(err)
	}
	sleeping, woken := context.WithCancel(t.Context())
	go func() {
		for sleeping.Err() == nil { // one that comes before the statement does nothing
			_ = conn.PgConn().CancelRequest(sleeping)
		}
	}()
	_, err := conn.Exec(t.Context(), "select pg_sleep(600)")
	if woken(); codeOf(err) != "57014" {
		t.Error(err)
	}
}

func TestAPrivateDatabaseIsAllThatCanBeReached(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema))
	for name, send := range ways {
		if code := codeOf(send(t.Context(), r.connect(t, ""), []string{"drop database if exists absent"})); code != "42501" {
			t.Errorf("%s: %q", name, code)
		}
	}
	address, _ := postgres.Parse(r.url, nil)
	_, other := pgx.Connect(t.Context(), address.Of("another").String())
	_, stranger := pgx.Connect(t.Context(), r.url+"&password=guess")
	if codeOf(other) != "42501" || codeOf(stranger) != "28P01" || r.count(event.KindDoubt) != len(ways)+1 {
		t.Error(other, stranger, r.count(event.KindDoubt))
	}
	const name = "select current_database()"
	if databasestest.Query(t, address.Of("postgres").String(), name) != databasestest.Query(t, r.direct, name) {
		t.Error("the server's own database was reached")
	}
}

func TestTheServerCanBeBehindASocketFile(t *testing.T) {
	direct := databasestest.New(t, schema)
	folder, _, _ := strings.Cut(databasestest.Query(t, direct, "show unix_socket_directories"), ",")
	r := newRig(t, direct+"&host="+folder)
	if overSocket := databasestest.Query(t, r.url, "select inet_server_addr() is null"); overSocket != "t" {
		t.Error("the relay did not use the socket")
	}
}

// demandTLS stands in front of the server as one that takes nothing but TLS, and returns its own host and port.
func demandTLS(t *testing.T, server string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	own, _ := certificate()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.CopyN(io.Discard, conn, 8) // the request for TLS
			_, _ = conn.Write([]byte("S"))
			secured := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{own}})
			if plain, err := net.Dial("tcp", server); err == nil {
				go func() { _, _ = io.Copy(plain, secured); _ = plain.Close() }()
				go func() { _, _ = io.Copy(secured, plain); _ = secured.Close() }()
			}
		}
	}()
	return listener.Addr().String()
}

func TestTheServerCanDemandTLSAndIsCheckedAsTheAddressSays(t *testing.T) {
	direct := databasestest.New(t, schema)
	address, _ := postgres.Parse(direct, nil)
	secured := strings.Replace(direct, address.Socket(), demandTLS(t, address.Socket()), 1)
	for mode, want := range map[string]string{"require": "", "verify-full": "08006"} {
		r := newRigTo(t, direct, secured+"&sslmode="+mode)
		conn, err := pgx.Connect(t.Context(), r.url)
		if err == nil {
			err = errors.Join(conn.Ping(t.Context()), conn.Close(t.Context()))
		}
		if codeOf(err) != want {
			t.Errorf("%s: %v", mode, err)
		}
	}
}

func TestAnAgentCanBringItsOwnPassword(t *testing.T) {
	direct := databasestest.New(t, schema)
	address, _ := postgres.Parse(direct, nil)
	_, password := address.Keywords()
	r := newRigTo(t, direct, direct+"&password=")
	if err := r.connect(t, "&password="+password).Ping(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAWriteThatTheAgentDidNotWaitForLands(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema))
	conn := r.connect(t, "").PgConn()
	conn.Frontend().Send(&pgproto3.Query{String: one})
	if err := errors.Join(conn.Frontend().Flush(), conn.Conn().Close()); err != nil {
		t.Fatal(err)
	}
	for r.count(event.KindReply) == 0 { // one moment may not do on a busy machine
		r.Drain()
	}
	if applied, ids := r.landed(t); ids != "1" || len(applied) != 1 {
		t.Errorf("rows %q, %d applied", ids, len(applied))
	}
}

func TestACommitThatTheServerDiesInMayHaveLanded(t *testing.T) {
	r := newRig(t, databasestest.New(t, schema+`;
		CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(600); END';
		CREATE CONSTRAINT TRIGGER die AFTER INSERT ON credits INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()`))
	_, err := r.connect(t, "").Exec(t.Context(), one)
	r.landed(t)
	if outcome := event.Exchanges(r.events)[0].Outcome; err == nil || outcome == nil || outcome.Effect != event.Unknown {
		t.Errorf("%+v: %v", outcome, err)
	}
}
