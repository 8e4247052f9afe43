package postgres

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/tape/statement"
)

// partingLimit is how long the server gets for a commit, or to end a session, once the agent has gone.
const partingLimit = 5 * time.Second

// A session carries one connection's messages. It awaits the result of each
// statement before it sends the next, so that it can stop between any two.
type session struct {
	*Relay
	ctx                   context.Context
	agent, server         net.Conn
	key                   pgproto3.CancelRequest
	fromAgent, fromServer inbox
	toAgent, toServer     []byte
	done                  chan struct{}

	prepared map[string]*prepared
	portals  map[string]*execution
	// owed are the messages that the server has yet to answer, in order.
	owed []owed
	// skipping means that a statement has failed, after which all is ignored up to a Sync.
	skipping bool
	copying  bool // the server is taking rows from the agent
	// committing holds back what the agent is told, until the faults have had their turn.
	committing bool
	broken     bool

	transaction
}

// An owed is a message that was sent to the server.
type owed struct {
	kind byte
	// running are its statements that have yet to end.
	running   []*execution
	described *prepared
	// own means that the relay sent it, so that the agent hears nothing of it but an error.
	own bool
	// wrapped means that the relay has put it in a transaction, and will say itself when that is over.
	wrapped bool
}

func newSession(ctx context.Context, r *Relay, agent net.Conn, server *pgconn.HijackedConn) *session {
	s := &session{
		Relay: r, ctx: ctx, agent: agent, server: server.Conn, done: make(chan struct{}),
		key:      pgproto3.CancelRequest{ProcessID: server.PID, SecretKey: server.SecretKey},
		prepared: map[string]*prepared{}, portals: map[string]*execution{},
	}
	s.fromAgent, s.fromServer = newInbox(agent, s.done), newInbox(server.Conn, s.done)
	return s
}

func (s *session) serve() {
	defer s.part()
	for !s.broken {
		switch {
		case len(s.fromAgent.unread) > 0:
			s.relay(s.fromAgent.take())
		case len(s.fromServer.unread) > 0:
			if s.hear(s.fromServer.take()); len(s.fromServer.unread) == 0 {
				s.flush() // nothing is owed here, so this is news such as a notification
			}
		default:
			s.wait(s.fromAgent.arrivals, s.ctx.Done())
		}
	}
}

// wait returns once more has come from the server, or from the agent if its channel is given.
func (s *session) wait(fromAgent <-chan []message, ended <-chan struct{}) {
	var open bool
	select {
	case s.fromAgent.unread, open = <-fromAgent:
	case s.fromServer.unread, open = <-s.fromServer.arrivals:
	case <-ended:
	}
	s.broken = !open
}

// part ends the session, and with it any transaction that is open.
func (s *session) part() {
	s.abandon()
	if len(s.owed) > 0 { // the server would notice only after its statement
		s.cancel(context.WithoutCancel(s.ctx), &s.key)
	}
	_ = s.server.SetDeadline(time.Now().Add(partingLimit))
	_, _ = s.server.Write(encode(nil, &pgproto3.Terminate{})) // it may be gone already
	for range s.fromServer.arrivals {                         // it hangs up last, when its locks are free
	}
	s.servers.Delete(s.key.ProcessID)
	_ = s.server.Close()
	close(s.done)
}

// relay takes one of the agent's messages.
func (s *session) relay(m message) {
	switch kind := m.kind(); {
	case kind == terminate:
		s.broken = true
	case kind == syncMessage:
		s.sync(m)
	case s.skipping:
	case kind == queryMessage:
		s.query(m)
	case kind == executeMessage:
		s.execute(m)
	case kind == parseMessage, kind == bindMessage, kind == describeMessage, kind == closeMessage:
		s.send(m, owed{described: s.note(m)})
	case kind == callMessage:
		s.send(m, owed{})
		fallthrough
	case kind == flushMessage:
		s.await()
		s.flush()
	}
}

// send queues a message that the server will answer.
func (s *session) send(m message, o owed) {
	o.kind = m.kind()
	s.toServer, s.owed = append(s.toServer, m...), append(s.owed, o)
}

// sendOwn queues a statement of the relay's own.
func (s *session) sendOwn(kind statement.Kind, sql string) {
	own := &execution{Statement: &statement.Statement{Kind: kind}}
	s.send(encode(nil, &pgproto3.Query{String: sql}), owed{running: []*execution{own}, own: true})
}

func (s *session) write() {
	if _, err := s.server.Write(s.toServer); err != nil {
		s.broken = true
	}
	s.toServer = s.toServer[:0]
}

// await sends what is queued, and returns once all of it has been answered.
func (s *session) await() {
	if len(s.owed) == 0 || s.broken {
		return
	}
	if !endsCycle(s.owed[len(s.owed)-1].kind) {
		s.toServer = encode(s.toServer, &pgproto3.Flush{})
	}
	s.write()
	ended := s.ctx.Done()
	if s.committing { // its outcome belongs on the tape, even if the agent has died
		ended = nil
		defer context.AfterFunc(s.ctx, func() { _ = s.server.SetDeadline(time.Now().Add(partingLimit)) })()
	}
	for len(s.owed) > 0 && !s.broken {
		switch {
		case s.copying && len(s.fromAgent.unread) > 0:
			s.copy(s.fromAgent.take())
		case len(s.fromServer.unread) > 0:
			s.hear(s.fromServer.take())
		case s.copying:
			s.flush()
			s.wait(s.fromAgent.arrivals, ended)
		default:
			s.wait(nil, ended)
		}
	}
}

// endsCycle reports whether the server answers a message of this kind with ReadyForQuery.
func endsCycle(kind byte) bool {
	return kind == queryMessage || kind == syncMessage || kind == callMessage
}

// copy takes a message that the agent sends during a COPY. The server would ignore a Sync there.
func (s *session) copy(m message) {
	switch m.kind() {
	case syncMessage, flushMessage:
	case copyData:
		if running := s.owed[0].running; len(running) > 0 {
			running[0].noteRows(m.body())
		}
		s.toServer = append(s.toServer, m...)
	default:
		s.toServer, s.copying = encode(append(s.toServer, m...), &pgproto3.Flush{}), false
	}
	if len(s.fromAgent.unread) == 0 || !s.copying {
		s.write()
	}
}

// hear takes one of the server's messages.
func (s *session) hear(m message) {
	kind := m.kind()
	if len(s.owed) == 0 || s.owed[0].passesOn(kind) {
		s.toAgent = append(s.toAgent, m...)
	}
	if len(s.toAgent) > bufferSize && !s.committing {
		s.flush()
	}
	if len(s.owed) == 0 {
		return
	}
	o, answered := &s.owed[0], false
	switch kind {
	case parseComplete, bindComplete, closeComplete, noData, emptyQuery, portalSuspended:
		answered = !endsCycle(o.kind)
		if kind == portalSuspended {
			s.completed(o.next(), "")
		}
	case rowDescription:
		answered = o.kind == describeMessage
	case parameterDescription:
		o.described.learnTypes(m)
	case commandComplete:
		s.completed(o.next(), string(m.body()[:max(len(m.body())-1, 0)]))
		answered = o.kind == executeMessage
	case copyIn, copyBoth:
		s.copying = true
	case errorResponse:
		s.heardError(m)
	case readyForQuery:
		s.ready(slices.Equal(m.body(), []byte{idle}))
		answered = true
	}
	if answered {
		s.owed = s.owed[1:]
	}
}

func (o *owed) passesOn(kind byte) bool {
	if o.own {
		return kind == errorResponse || kind == notification || kind == parameterStatus
	}
	return !o.wrapped || kind != readyForQuery
}

// next returns the statement that has just ended, or nil.
func (o *owed) next() (e *execution) {
	if len(o.running) > 0 {
		e, o.running = o.running[0], o.running[1:]
	}
	return e
}

// heardError fails the statement that was running, and all that the server will now skip.
func (s *session) heardError(m message) {
	var failure pgproto3.ErrorResponse
	_ = failure.Decode(m.body()) // the agent gets it as it is
	s.copying = false
	for ; len(s.owed) > 0; s.owed = s.owed[1:] {
		s.failed(s.owed[0].running, &failure)
		if s.owed[0].running = nil; endsCycle(s.owed[0].kind) {
			return
		}
	}
	s.skipping = true
}

func (s *session) tell(m pgproto3.Message) { s.toAgent = encode(s.toAgent, m) }

// flush gives the agent what has been kept for it. The replies are on the tape first.
func (s *session) flush() {
	if s.broken || len(s.toAgent) == 0 {
		return
	}
	if s.Link.IsCut() {
		s.broken = true
		return
	}
	s.answer()
	if _, err := s.agent.Write(s.toAgent); err != nil {
		s.broken = true
	}
	s.toAgent = s.toAgent[:0]
}
