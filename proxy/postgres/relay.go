// Package postgres is the proxy's transport for PostgreSQL. It relays an agent's connections to a real
// server, hands each write to the proxy as a call, and lets faults hit each statement and each commit.
package postgres

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mishap-dev/mishap/proxy"
)

// A Database is one that the starts of a run are relayed to.
type Database struct {
	// Name is what the tape calls it: the variable that holds its address.
	Name    string
	address Address
	config  *pgconn.Config
	// private keeps the agent from all of the server but this database.
	private bool
	// ticket is the password that the agent gets, if mishap can sign in without it.
	ticket string

	mu           sync.Mutex
	surveyed     bool
	writers      map[string]bool // the functions that change rows
	serializable bool            // by default
}

// ticket is one for all runs, as an agent may store its URL and start again.
var ticket = sync.OnceValue(rand.Text)

// NewDatabase connects to nothing yet. Private keeps agents from the rest of the server.
func NewDatabase(name string, address Address, private bool) (*Database, error) {
	config, err := address.Config()
	if err != nil {
		return nil, err
	}
	d := &Database{Name: name, address: address, config: config, private: private, writers: map[string]bool{}}
	// Whoever else reaches the relay's port must not be let in by a password, socket or certificate of the user's.
	if config.Password != "" || strings.HasPrefix(config.Host, "/") || address.get("sslcert") != "" {
		d.ticket = ticket()
	}
	return d, nil
}

// Address is where the database really is.
func (d *Database) Address() Address { return d.address }

// Through has the variables that lead an agent to a relay on this port of loopback.
func (d *Database) Through(port int) map[string]string {
	return d.address.through(port, d.ticket).Variables(d.Name)
}

// A Relay serves one start of the agent.
type Relay struct {
	Database *Database
	Link     *proxy.Link
	// Certificate is for an agent that asks for TLS.
	Certificate func() (tls.Certificate, error)
	// Dialling is called before each connection to the server. What it returns is called
	// with nil once that is made, or with an error if the server is away or full.
	Dialling func() (dialled func(error))

	mu       sync.Mutex
	ended    context.Context
	end      context.CancelFunc
	sessions sync.WaitGroup
	serving  atomic.Int32
	servers  sync.Map // the net.Addr of each session's server, by its process id
}

// enter returns a context that ends with the relay, or nil if that has ended.
func (r *Relay) enter() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended == nil {
		r.ended, r.end = context.WithCancel(context.Background())
	}
	if r.ended.Err() != nil {
		return nil
	}
	r.sessions.Add(1)
	return r.ended
}

// Serve relays one connection, and closes it.
func (r *Relay) Serve(agent net.Conn) {
	defer func() { _ = agent.Close() }()
	ctx := r.enter()
	if ctx == nil {
		return
	}
	defer r.sessions.Done()
	r.serving.Add(1)
	defer r.serving.Add(-1)
	defer context.AfterFunc(ctx, func() { _ = agent.Close() })()
	if s := r.open(ctx, agent); s != nil {
		s.serve()
	}
	if r.Link.IsCut() {
		<-ctx.Done() // a dying agent gets no error to react to
	}
}

// Drain gives the server a moment for what an agent sent just before it ended by itself.
func (r *Relay) Drain() {
	for deadline := time.Now().Add(time.Second); r.serving.Load() > 0 && !r.Link.IsCut() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// Close ends every connection, once the agent has gone. When it returns, each commit that
// was under way is on the tape, and the server has let go of the agent's locks.
func (r *Relay) Close() {
	if r.enter() != nil {
		r.mu.Lock()
		r.end()
		r.mu.Unlock()
		r.sessions.Done()
	}
	r.sessions.Wait()
}
