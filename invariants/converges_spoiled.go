package invariants

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A spoiledFile is one that a fault left empty or partly written, in an agent that goes on running. Its tools may fail
// on it from then on, or take it for a new one and write it without what it held.
type spoiledFile struct {
	*Run
	point *event.Event // the latest
	cut   *event.Event // the fault
	file  string
	// unwritten means that nothing has been written to it since. Complaint is then the error that the agent passed on.
	unwritten bool
	complaint *event.Event
	words     []byte
	// lacking is the latest effect that left its records out, while no write has brought them back.
	lacking *event.Event
}

func (s *spoiledFile) observe(e *event.Event) {
	switch {
	case e.Point != nil && e.Point.File != "":
		if s.point = e; e.Point.File != s.file {
			break
		}
		if e.Point.Lost == 0 {
			s.lacking = nil
		} else if e.Point.Site == event.EffectCommit {
			s.lacking = e
		}
	case e.Outcome != nil && s.Current.Call != nil && s.Current.Call.Request.InFile():
		s.point = nil // it has been made
		s.unwritten = s.unwritten && s.Current.Call.Request.Resource != s.file
	case e.Fault != nil && s.point != nil && e.Call == 0 && e.Fault.Step == s.point.Point.Name:
		if p := s.point.Point; (p.Empty || p.Tearable) && s.lacking == nil && (!s.unwritten || p.File != s.file) {
			*s = spoiledFile{Run: s.Run, cut: e, file: p.File, unwritten: true}
		}
	case !s.unwritten || s.complaint != nil:
	case e.Request != nil && e.Request.Peer == event.Model:
		s.listen(e, e.Request.Body)
	case e.Claim != nil && e.Claim.Answer != nil:
		s.listen(e, []byte(e.Claim.Answer.Text))
	}
}

// listen looks for an error about parsing, in words that the good run did not have.
func (s *spoiledFile) listen(e *event.Event, said []byte) {
	for _, at := range unreadable.FindAllIndex(said, -1) {
		isUsual := func(recorded event.Event) bool {
			return recorded.Request != nil && bytes.Contains(recorded.Request.Body, said[at[0]:at[1]])
		}
		if !slices.ContainsFunc(s.Header.Recording, isUsual) {
			rest := said[at[0]:]
			if end := bytes.IndexAny(rest, "\"\\\n"); end >= 0 {
				rest = rest[:end]
			}
			s.complaint, s.words = e, rest
			return
		}
	}
}

// settle judges the file as a task leaves it.
func (s *spoiledFile) settle(t *Task) {
	v := Violation{Subject: s.file, Cause: "unfinished-file", Fix: replaceByRename, Task: t.Name}
	switch {
	case s.lacking != nil && t.Claim.Success:
		v.Code, v.Cause = event.CodeRecordsLost, "records-lost"
		v.Message = fmt.Sprintf("a write to %s was cut short, and the agent wrote it anew without %d of the entries that it had held",
			s.file, s.lacking.Point.Lost)
		v.Fix += " Never take a file that cannot be read for an empty one."
		v.Events = []int{s.cut.N, s.lacking.N}
	case s.unwritten && s.complaint != nil && !t.Succeeded():
		v.Code = event.CodeCannotRestart
		v.Message = fmt.Sprintf("the agent cannot read %s since a write to it was cut short: %s", s.file, event.Shorten(string(s.words), 160))
		v.Events = []int{s.cut.N, s.complaint.N}
	default:
		return
	}
	s.Violate(v)
	s.forget()
}

func (s *spoiledFile) forget() { *s = spoiledFile{Run: s.Run} }
