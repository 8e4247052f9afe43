package postgres

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/statement"
)

// query runs a simple query, which may be several statements.
func (s *session) query(m message) {
	var query pgproto3.Query
	_ = query.Decode(m.body()) // the server refuses a broken one
	var all []*execution
	for _, parsed := range s.Database.parse(query.String) {
		if parsed.Kind == statement.Prepare { // the same query may go on to execute it
			s.prepared[parsed.Target] = &prepared{Statement: parsed.Inner}
		}
		all = append(all, s.resolve(&execution{Statement: parsed}))
	}
	s.await()
	switch {
	case s.skipping || !s.reach():
		return
	case s.refuses(all):
		s.tellReady()
	case len(all) == 1 && all[0].Kind == statement.Write && !all[0].Uncounted && !s.explicit:
		s.runAlone(m, all)
	default:
		s.run(m, all)
	}
	s.flush()
}

// runAlone puts a write that would commit by itself in a transaction, to learn whether it changes a row first.
func (s *session) runAlone(m message, write []*execution) {
	if !s.begin(write) {
		return
	}
	s.sendOwn(statement.Begin, "BEGIN")
	s.send(m, owed{running: write, wrapped: true})
	if s.await(); !s.broken {
		s.commit(nil, func() { s.sendOwn(statement.Commit, "COMMIT") })
		s.tellReady()
	}
}

func (s *session) tellReady() { s.tell(&pgproto3.ReadyForQuery{TxStatus: idle}) }

// run sends a simple query as it is.
func (s *session) run(m message, all []*execution) {
	send := func() { s.send(m, owed{running: all}) }
	switch {
	case !s.begin(all):
	case !s.commits(all):
		send()
		s.await()
	case !s.commit(all, send):
		s.tellReady()
	}
}

// commits reports whether a simple query would commit anything, if it has no error.
func (s *session) commits(all []*execution) bool {
	explicit := s.explicit
	for _, e := range all {
		if e.Kind == statement.Commit {
			return true
		}
		explicit = e.Kind == statement.Begin || explicit && e.Kind != statement.Rollback
	}
	return !explicit
}

// execute runs one statement of the extended protocol.
func (s *session) execute(m message) {
	var request pgproto3.Execute
	_ = request.Decode(m.body()) // the server refuses a broken one
	one := []*execution{s.portal(request.Portal)}
	send := func() { s.send(m, owed{running: one}) }
	if one[0].Kind == statement.Commit {
		s.await()
	}
	switch {
	case s.skipping || !s.reach():
	case s.refuses(one):
		s.skipping = true
		s.flush()
	case !s.begin(one):
	case one[0].Kind == statement.Commit:
		s.skipping = !s.commit(one, send) || s.skipping
	default:
		send()
		// Where no commit can follow that a fault might hit, this saves a round trip.
		next := s.fromAgent.unread
		if harmless := s.explicit || one[0].Kind == statement.Other && len(s.writes) == 0; !harmless ||
			one[0].Verb == "COPY" || len(next) == 0 || next[0].kind() != syncMessage {
			s.await()
		}
	}
}

// sync ends a series of extended statements, and commits them unless the agent has begun a transaction.
func (s *session) sync(m message) {
	if len(s.writes) > 0 && !s.explicit {
		s.await() // a message since the last write may yet fail
	}
	s.skipping = false
	send := func() { s.send(m, owed{}) }
	if s.explicit || !s.commit(nil, send) {
		send()
		s.await()
	}
	s.flush()
}

// reach lets faults hit a statement, and reports whether the connection has survived.
func (s *session) reach() bool {
	s.broken = s.broken || s.Link.Point("", s.Database.access()) != nil
	return !s.broken
}

// refuses fails statements that would change more of the server than a private database.
func (s *session) refuses(all []*execution) bool {
	i := slices.IndexFunc(all, func(e *execution) bool { return e.Kind == statement.ServerWide })
	if i < 0 || !s.Database.private {
		return false
	}
	refusal := s.confine("run " + all[i].Verb)
	if s.await(); !s.skipping {
		s.failWith(refusal.Code, refusal.Message)
	}
	return true
}

// failWith rolls the transaction back, and gives the agent an error.
func (s *session) failWith(code, text string) {
	failure := errorOf("ERROR", code, text)
	s.failed(slices.DeleteFunc(slices.Clone(s.unanswered), s.isCommitted), failure)
	s.sendOwn(statement.Rollback, "ROLLBACK")
	s.await()
	s.tell(failure)
}

// commit lets faults hit either side of what send queues, if that commits a change: one made so far, or by
// the statements that go with it. It reports false if a fault has given the agent an error instead.
func (s *session) commit(with []*execution, send func()) (sent bool) {
	task, point := s.commitPoint(with)
	matters := point.Site != ""
	if matters {
		switch err := s.Link.Point(task, point); {
		case errors.Is(err, fault.ErrConflict):
			s.failWith("40001", "could not serialize access due to read/write dependencies among transactions")
			return false
		case errors.Is(err, fault.ErrDiskFull):
			s.failWith("53100", "could not extend file: No space left on device")
			return false
		case err != nil:
			s.broken = true
			return true
		}
	}
	send()
	s.committing, s.landed = matters && !slices.ContainsFunc(with, isCopy), nil
	s.await()
	if s.committing = false; s.broken && matters {
		s.loseCommit(with)
	}
	if point.After = true; matters && len(s.landed) > 0 && s.Link.Point(task, point) != nil {
		s.broken = true
	}
	if !s.broken {
		s.landed = nil
	}
	return true
}

func (s *session) isCommitted(e *execution) bool { return e.ended && !slices.Contains(s.writes, e) }

func isCopy(e *execution) bool { return e.Verb == "COPY" }

// commitPoint returns a zero point if the commit would change nothing.
func (s *session) commitPoint(with []*execution) (task string, point event.Point) {
	var writes []*proxy.Write
	for _, e := range slices.Concat(s.writes, with) {
		if e.write != nil && (e.change != proxy.Unchanged || !e.ended) && !s.aborted {
			writes = append(writes, e.write)
		}
	}
	if len(writes) == 0 {
		return "", point
	}
	point = proxy.CommitOf(writes)
	point.Serializable = s.isolation == serializable || s.isolation == "" && s.serializable
	return writes[0].Task(), point
}
