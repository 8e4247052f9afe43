package process

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/mishap-dev/mishap/fixtures/databases"
	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/postgres"
	"github.com/mishap-dev/mishap/tape/event"
)

// connectionsPerRun allows for a pool of the usual size, and a few more.
const connectionsPerRun = 12

// A namedDatabase is one in PostgreSQL that the agent reads the address of from a variable.
type namedDatabase struct {
	variable string
	address  postgres.Address
	// source is nil unless each run gets a copy. Variables that name one database share it.
	source *databases.Source
}

// recordedDatabases are all that the agent could know of. One that it never dials leaves no trace.
func (a *agent) recordedDatabases() (all []namedDatabase) {
	env := a.withDotenv()
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if address, ok := postgres.Read(variable, env, slices.Contains(a.Databases, variable)); ok && isVariable(variable) {
			if _, err := address.Config(); err == nil {
				all = append(all, namedDatabase{variable: variable, address: address})
			}
		}
	}
	return all
}

// offlineDatabases are those that are live, and those that are copied.
func (a *agent) offlineDatabases() (all []namedDatabase, _ error) {
	env, sources := a.withDotenv(), map[string]*databases.Source{}
	all = slices.DeleteFunc(a.recordedDatabases(), func(d namedDatabase) bool { return !slices.Contains(a.Live, d.variable) })
	for _, variable := range a.Databases {
		address, ok := postgres.Read(variable, env, true)
		if !ok {
			return nil, usage("databases %s: set the variable to the URL of a PostgreSQL database, "+
				"such as postgres://me@localhost/shop, or list a host's variable, such as DB_HOST beside DB_PORT and DB_NAME", variable)
		} else if slices.Contains(a.Live, variable) {
			return nil, usage("databases %s: it is also live, or a container's; list it in one place", variable)
		}
		config, err := address.Config()
		if err != nil {
			return nil, usage("databases %s: %v", variable, err)
		}
		identity := fmt.Sprint(config.Host, ":", config.Port, "/", config.Database)
		if sources[identity] == nil {
			if sources[identity], err = databases.Open(context.Background(), address); err != nil {
				return nil, &UnsafeError{
					"the database of " + variable + " cannot be copied (" + err.Error() + ")",
					"Start its server, or correct the variable. A database that may really change can go under live instead.",
				}
			}
		}
		all = append(all, namedDatabase{variable, address, sources[identity]})
	}
	return all, nil
}

// databaseRuns is how many runs the servers have connections for.
func (a *agent) databaseRuns() int {
	most := maxParallel
	for _, d := range a.databases {
		if d.source != nil {
			most = min(most, d.source.Connections/(connectionsPerRun*len(a.Databases)))
		}
	}
	return max(most, 1)
}

func (a *agent) closeDatabases() {
	for _, d := range a.databases {
		if d.source == nil {
			continue
		}
		if err := d.source.Close(); err != nil {
			fmt.Fprintf(os.Stderr, "mishap: the copies of %s stay until the next job: %v\n", d.variable, err)
		}
	}
}

// openDatabases makes the run's copies.
func (r *run) openDatabases(ctx context.Context) (err error) {
	r.copies = map[*databases.Source]string{}
	for _, d := range r.databases {
		if d.source != nil {
			if r.copies[d.source] == "" {
				if r.copies[d.source], err = d.source.Copy(ctx); err != nil {
					return fmt.Errorf("copying the database of %s: %w", d.variable, err)
				}
			}
			d.address = d.address.Of(r.copies[d.source])
		}
		relayed, err := postgres.NewDatabase(d.variable, d.address, d.source != nil)
		if err != nil {
			return err
		}
		r.relayed = append(r.relayed, relayed)
	}
	return nil
}

func (r *run) removeCopies() {
	for source, name := range r.copies {
		if name != "" {
			source.Remove(name)
		}
	}
}

// withCopies is the user's own environment, with the run's copies in place of the originals.
func (r *run) withCopies() environment {
	env := maps.Clone(r.own)
	for _, d := range r.relayed {
		if !r.recording && slices.Contains(r.Databases, d.Name) {
			maps.Copy(env, d.Address().Variables(d.Name))
		}
	}
	return env
}

// A relay is the port at which one start reaches a database.
type relay struct {
	*postgres.Relay
	net.Listener
}

func (r relay) port() int { return r.Addr().(*net.TCPAddr).Port }

// openRelays follows the endpoints, whose ports come first.
func (s *start) openRelays() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, d := range s.relayed {
		if i += len(s.endpoints); i == len(s.ports) {
			s.ports = append(s.ports, s.usualPort(i))
		}
		listener, err := s.process.Listen(s.ports[i])
		if err != nil {
			s.closeRelays()
			return err
		}
		r := s.addRelay(listener, d, s.Link)
		s.ports[i] = r.port()
		s.gateway.Serve(listener, r.Serve)
	}
	return nil
}

// openLineRelays leads a submit line to the run's databases. It is not under test, so its link has no tape and no faults.
func (s *start) openLineRelays(env environment) error {
	for _, d := range s.relayed {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		r := s.addRelay(listener, d, proxy.New(proxy.Options{}).Connect(0, "", nil))
		maps.Copy(env, d.Through(r.port()))
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go r.Serve(conn)
			}
		}()
	}
	return nil
}

func (s *start) addRelay(listener net.Listener, d *postgres.Database, link *proxy.Link) relay {
	r := relay{Listener: listener, Relay: &postgres.Relay{
		Database: d, Link: link, Dialling: s.watchDials(d),
		Certificate: func() (tls.Certificate, error) { return gateway.Issue("127.0.0.1") },
	}}
	s.relays = append(s.relays, r)
	return r
}

// watchDials notes that a recording uses a database, and doubts an offline run that cannot reach it.
func (s *start) watchDials(d *postgres.Database) func() func(error) {
	var noted sync.Once
	return func() func(error) {
		before := s.restarts.edges.Load()
		return func(err error) {
			switch {
			case err == nil && s.recording:
				noted.Do(func() {
					used := &event.Touch{Act: event.UseDatabase, Target: d.Address().Socket(), Variable: d.Name}
					s.log(event.Event{Kind: event.KindTouch, Touch: used})
				})
			case err == nil:
				s.dialledLive.Store(true)
			case !s.recording && !s.restarts.overlapped(before):
				s.doubtOnce(&event.Doubt{
					Code: event.CodeLiveUnreachable, Subject: d.Name, Voids: true,
					Reason: fmt.Sprintf("the database of %s let no connection in: %v", d.Name, err),
					Remedy: "Start the server, or correct the variable. If it has too many connections, lower parallel.",
				})
			}
		}
	}
}

func (s *start) closeRelays() {
	for _, r := range s.relays {
		_ = r.Listener.Close() // the gateway may have been first
		r.Drain()
		r.Relay.Close()
	}
}

// listeningPorts are those at which mishap listens for the start.
func (s *start) listeningPorts() (ports []int) {
	for _, endpoint := range s.endpoints {
		ports = append(ports, endpoint.Port())
	}
	for _, r := range s.relays {
		ports = append(ports, r.port())
	}
	return ports
}

// usesRealServices reports whether the agent waits for anything whose clock mishap cannot move.
func (a *agent) usesRealServices() bool { return len(a.Live) > 0 || len(a.Databases) > 0 }

// databaseRemedy says how a refused address can be reached, if it is a database's.
func (a *agent) databaseRemedy(target string) string {
	for _, d := range a.recordedDatabases() {
		isTarget := func(socket string) bool { return addressKey(socket) == addressKey(target) }
		switch {
		case !slices.ContainsFunc(socketsOf(d.address.Socket()), isTarget):
		case slices.Contains(a.Databases, d.variable):
			return "That is the original of " + d.variable + ". Have the agent take its address from that variable alone."
		default:
			return "Give each run a copy of that database. In mishap.yaml: databases: [" + d.variable + "]"
		}
	}
	return ""
}
