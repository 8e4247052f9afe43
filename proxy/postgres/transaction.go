package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/statement"
)

const serializable = "serializable"

// A transaction is a session's, as the server's answers show it.
type transaction struct {
	// explicit means that the agent has begun it. Otherwise it ends with the query, or at the Sync.
	explicit bool
	aborted  bool
	// writes have run and are not yet committed, and landed were by the commit that is under way.
	writes, landed []*execution
	// unanswered are the writes whose result the agent has not been given.
	unanswered []*execution
	savepoints []savepoint
	// isolation is the transaction's own level, and serializable the session's default.
	isolation    string
	serializable bool
}

type savepoint struct {
	name   string
	writes int
}

// begin puts the writes among some statements on the tape. It reports false if the agent has been killed.
func (s *session) begin(all []*execution) bool {
	for _, e := range all {
		// A COPY's rows are still to come. Among other statements it cannot wait for them, as those may commit it.
		if e.Kind == statement.Write && (!isCopy(e) || len(all) > 1) {
			s.record(e)
		}
	}
	return !s.broken
}

func (s *session) record(e *execution) {
	if e.write = s.Link.Write(e.request(s.Database.Name)); e.write == nil {
		s.broken = true
		return
	}
	s.unanswered = append(s.unanswered, e)
}

// completed takes the server's word for what a statement did, such as "UPDATE 3".
func (s *session) completed(e *execution, tag string) {
	if e == nil {
		return
	}
	switch {
	case e.Kind == statement.Write:
		s.wrote(e, tag)
	case e.Kind == statement.Begin:
		s.explicit = true
	case e.Kind == statement.Savepoint:
		s.savepoints = append(s.savepoints, savepoint{e.Target, len(s.writes)})
	case e.Kind == statement.Release || e.Kind == statement.RollbackTo:
		s.leaveSavepoint(e)
	case e.Kind == statement.Prepare:
		s.prepared[e.Target] = &prepared{Statement: e.Inner}
	case tag == "PREPARE TRANSACTION":
		s.Link.Doubt(&event.Doubt{
			Code: event.CodeUnsupportedProtocol, Subject: s.Database.Name, Voids: true,
			Reason: "the agent began a two-phase commit, whose end mishap cannot follow",
			Remedy: "Have it use plain transactions in its tests.",
		})
		s.conclude(false)
	case tag == "COMMIT" || tag == "ROLLBACK":
		s.conclude(tag == "COMMIT")
	}
	if e.ForSession {
		s.serializable = e.Isolation == serializable
	} else if e.Isolation != "" {
		s.isolation = e.Isolation
	}
}

func (s *session) wrote(e *execution, tag string) {
	if e.write == nil {
		if s.record(e); s.broken {
			return
		}
	}
	e.ended, e.result = true, map[string]any{}
	switch rows, err := strconv.Atoi(tag[strings.LastIndexByte(tag, ' ')+1:]); {
	case e.Uncounted:
		e.change = proxy.Uncounted
	case err != nil: // as for a TRUNCATE, or rows that are fetched in parts
		e.change = proxy.Changed
	case rows > 0:
		e.change = proxy.Changed
		fallthrough
	default:
		e.result["rows"] = rows
	}
	s.writes = append(s.writes, e)
}

func (s *session) leaveSavepoint(e *execution) {
	for i, point := range slices.Backward(s.savepoints) {
		if point.name != e.Target {
			continue
		}
		if s.savepoints = s.savepoints[:i]; e.Kind == statement.RollbackTo {
			s.revoke(s.writes[point.writes:])
			s.writes, s.savepoints, s.aborted = s.writes[:point.writes], append(s.savepoints, point), false
		}
		return
	}
}

// failed takes an error, and the statements that it has ended. Only the first of them can have caused it.
func (s *session) failed(all []*execution, failure *pgproto3.ErrorResponse) {
	s.aborted = true
	const uniqueViolation = "23505"
	for i, e := range all {
		if e.write == nil {
			continue
		}
		e.result = map[string]any{"error": failure.Message, "code": failure.Code}
		if i == 0 && failure.Code == uniqueViolation && !e.ended {
			e.write.Land(proxy.Unchanged) // the row is there, which is as good an answer as any
		} else {
			e.failed = true
		}
		e.ended = true
	}
}

// ready takes the end of a query, or of a series of extended statements.
func (s *session) ready(isIdle bool) {
	if isIdle {
		s.conclude(!s.aborted)
		clear(s.portals)
	}
	s.explicit = !isIdle
}

// conclude ends the transaction.
func (s *session) conclude(committed bool) {
	if committed {
		for _, e := range s.writes {
			e.write.Land(e.change)
		}
		s.landed = append(s.landed, s.writes...)
	} else {
		s.revoke(s.writes)
	}
	s.writes, s.savepoints, s.explicit, s.aborted, s.isolation = nil, nil, false, false, ""
}

// loseCommit ends a transaction whose server went away while it had the commit. Nobody knows what has landed.
func (s *session) loseCommit(with []*execution) {
	s.writes = append(s.writes, slices.DeleteFunc(slices.Clone(with), func(e *execution) bool {
		return e.write == nil || e.ended
	})...)
	for _, e := range s.writes {
		if !e.ended || e.change == proxy.Changed {
			e.change = proxy.Uncounted
		}
	}
	s.conclude(true)
}

// revoke takes back the success that writes seemed to have.
func (s *session) revoke(writes []*execution) {
	for _, e := range writes {
		if e.failed = true; !slices.Contains(s.unanswered, e) {
			e.write.Revoke()
		}
	}
}

// answer puts on the tape the results that the agent is about to get.
func (s *session) answer() {
	s.unanswered = slices.DeleteFunc(s.unanswered, func(e *execution) bool {
		if e.ended {
			e.write.Answer(event.ValueJSON(e.result), e.failed)
		}
		return e.ended
	})
}

// abandon ends the calls of a connection that has broken.
func (s *session) abandon() {
	s.revoke(slices.Concat(s.writes, s.landed))
	for _, e := range s.unanswered {
		e.write.Break()
	}
}
