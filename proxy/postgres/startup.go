package postgres

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/statement"
)

// A greeting is a connection on which the agent has yet to be let in. The relay signs
// in to the server by itself, as nothing could be read of a session that TLS and SCRAM protect.
type greeting struct {
	*Relay
	agent    net.Conn
	protocol *pgproto3.Backend
}

// open returns nil if the connection goes no further.
func (r *Relay) open(ctx context.Context, agent net.Conn) *session {
	g := &greeting{r, agent, pgproto3.NewBackend(agent, agent)}
	startup := g.awaitStartup(ctx)
	if startup == nil || r.Link.Point("", r.Database.access()) != nil {
		return nil
	}
	dialled := r.Dialling()
	server, err := g.signIn(ctx, startup)
	if err != nil {
		if isAway := g.refuse(err); isAway && ctx.Err() == nil {
			dialled(err)
		}
		return nil
	}
	dialled(nil)
	r.servers.Store(server.PID, server.Conn.RemoteAddr())
	s := newSession(ctx, r, g.agent, server)
	s.serializable = r.Database.serializable || strings.Contains(startup.Parameters["options"], "=serializable")
	s.tell(&pgproto3.AuthenticationOk{})
	for name, value := range server.ParameterStatuses {
		s.tell(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	s.tell(&pgproto3.BackendKeyData{ProcessID: server.PID, SecretKey: server.SecretKey})
	s.tellReady()
	s.flush()
	return s
}

// access is the point before each connection and statement.
func (d *Database) access() event.Point { return event.Point{Site: event.StoreAccess, Name: d.Name} }

func (g *greeting) awaitStartup(ctx context.Context) *pgproto3.StartupMessage {
	for {
		message, err := g.protocol.ReceiveStartupMessage()
		if err != nil {
			return nil
		}
		switch m := message.(type) {
		case *pgproto3.StartupMessage:
			return m
		case *pgproto3.CancelRequest:
			g.cancel(ctx, m)
			return nil
		case *pgproto3.SSLRequest:
			_, _ = g.agent.Write([]byte("S")) // the next read shows a broken connection
			g.agent = tls.Server(g.agent, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				certificate, err := g.Certificate()
				return &certificate, err
			}})
			g.protocol = pgproto3.NewBackend(g.agent, g.agent)
		default:
			_, _ = g.agent.Write([]byte("N"))
		}
	}
}

// cancel asks the server to stop a session's statement. As in PostgreSQL itself, nobody hears whether that worked.
func (r *Relay) cancel(ctx context.Context, request *pgproto3.CancelRequest) {
	found, ok := r.servers.Load(request.ProcessID)
	if !ok {
		return
	}
	network, address := found.(net.Addr).Network(), found.(net.Addr).String()
	conn, err := (&net.Dialer{Timeout: partingLimit}).DialContext(ctx, network, address)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(partingLimit))
	_, _ = conn.Write(encode(nil, request))
	_, _ = io.Copy(io.Discard, conn)
}

// maintenanceDatabases are where a client connects to ask whether its own database exists.
var maintenanceDatabases = []string{"", "postgres", "template1"}

func (g *greeting) signIn(ctx context.Context, startup *pgproto3.StartupMessage) (*pgconn.HijackedConn, error) {
	d, config := g.Database, g.configFor(startup)
	if asked := startup.Parameters["database"]; !d.private {
		config.Database = cmp.Or(asked, config.Database)
	} else if asked != config.Database && asked != config.User && !slices.Contains(maintenanceDatabases, asked) {
		return nil, g.confine("connect to the database " + asked)
	}
	if d.ticket != "" {
		if given := g.askPassword(); !equal(given, d.ticket) && (given == "" || !equal(given, d.config.Password)) {
			return nil, &pgconn.PgError{Code: "28P01", Message: "password authentication failed"}
		}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "28P01" && d.ticket == "" {
		config.Password = g.askPassword()
		conn, err = pgconn.ConnectConfig(ctx, config)
	}
	if err != nil {
		return nil, err
	}
	d.survey(ctx, conn)
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn.Hijack()
}

// configFor passes the agent's own settings on, and tells it of any that belong to a newer protocol.
func (g *greeting) configFor(startup *pgproto3.StartupMessage) *pgconn.Config {
	config := g.Database.config.Copy()
	var unknown []string
	for key, value := range startup.Parameters {
		switch {
		case key == "user" && (g.Database.ticket == "" || g.Database.address.get("user") == ""):
			config.User = value
		case strings.HasPrefix(key, "_pq_."):
			unknown = append(unknown, key)
		case key != "user" && key != "database":
			config.RuntimeParams[key] = value
		}
	}
	if startup.ProtocolVersion != pgproto3.ProtocolVersion30 || len(unknown) > 0 {
		g.protocol.Send(&pgproto3.NegotiateProtocolVersion{
			NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: unknown,
		})
		_ = g.protocol.Flush() // the next read shows a broken connection
	}
	return config
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// askPassword returns "" if the agent has none.
func (g *greeting) askPassword() string {
	g.protocol.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = errors.Join(g.protocol.Flush(), g.protocol.SetAuthType(pgproto3.AuthTypeCleartextPassword)) // as Receive will show
	message, _ := g.protocol.Receive()
	if password, ok := message.(*pgproto3.PasswordMessage); ok {
		return password.Password
	}
	return ""
}

// refuse passes on why the agent was not let in, and reports whether the server is away or full.
func (g *greeting) refuse(err error) (isAway bool) {
	const tooManyConnections = "53300"
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		refusal = &pgconn.PgError{Code: "08006", Message: err.Error()}
	}
	g.protocol.Send(errorOf("FATAL", refusal.Code, refusal.Message))
	_ = g.protocol.Flush() // the connection ends either way
	return !answered || refusal.Code == tooManyConnections
}

// confine doubts a run whose agent reached past its private database, and returns the error to give it.
func (r *Relay) confine(attempt string) *pgconn.PgError {
	r.Link.Doubt(&event.Doubt{
		Code: event.CodeRefusedWrite, Subject: r.Database.Name, Voids: true,
		Reason: "the agent tried to " + attempt + ", which lies outside its copy of the database of " + r.Database.Name,
		Remedy: "Give each database a variable of its own, and list it under databases in mishap.yaml. " +
			"Roles and the server's settings are shared, so set them up beforehand.",
	})
	return &pgconn.PgError{Code: "42501", Message: "mishap keeps this run to its own copy of the database"}
}

const surveyQuery = `SELECT current_setting('default_transaction_isolation') UNION ALL
SELECT proname::text FROM pg_catalog.pg_proc WHERE oid >= 16384 AND provolatile = 'v' AND prosrc ~ $1`

// survey learns, once, what no statement shows. A server that will not say leaves the defaults.
func (d *Database) survey(ctx context.Context, conn *pgconn.PgConn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.surveyed {
		return
	}
	result := conn.ExecParams(ctx, surveyQuery, [][]byte{[]byte(statement.WriteInBody)}, nil, nil, nil).Read()
	if d.surveyed = result.Err == nil && len(result.Rows) > 0; d.surveyed {
		d.serializable = string(result.Rows[0][0]) == serializable
		for _, row := range result.Rows[1:] {
			d.writers[string(row[0])] = true
		}
	}
}

// parse reads a query, and notes the functions that it defines.
func (d *Database) parse(sql string) []*statement.Statement {
	d.mu.Lock()
	defer d.mu.Unlock()
	statements := statement.Parse(sql, func(function string) bool { return d.writers[function] })
	for _, s := range statements {
		if s.Kind == statement.Routine {
			d.writers[s.Target] = true
		}
	}
	return statements
}
