package invariants

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/words"
)

const (
	// keptWrites bounds the memory of a long task, whose store is then not judged.
	keptWrites = 4096
	// shortestResult is in bytes of letters. A shorter one is known only by its call's id.
	shortestResult = 8
)

// storeState is what a task has put in the agent's own store.
type storeState struct {
	open   map[int]*event.Event // requests, by number
	landed []*event.Event
	// fault is the first in the latest start to hit the store, and asked the last model call that was answered.
	fault *event.Event
	asked *Call
	// excused means that the agent has owned up to a failed turn, or that there is too much to judge.
	excused bool
}

func (s *storeState) follow(e *event.Event, c *Call) {
	switch {
	case e.Kind == event.KindStart:
		s.fault = nil
	case e.Kind == event.KindFault && c == nil && strings.HasPrefix(e.Fault.Step, event.CommitPrefix):
		s.fault = cmp.Or(s.fault, e)
	case e.Kind == event.KindReply && c.Answered() && c.Request.Aside == "":
		s.asked = c
	case e.Kind == event.KindClaim && e.Claim.Answer != nil:
		s.excused = s.excused || e.Claim.State == event.ClaimFailed || e.Claim.Forgone != ""
	}
}

// ObserveStore keeps the writes that land.
func (r *reporting) ObserveStore(e *event.Event) {
	if r.Current.Task == nil || len(r.Header.Recording) == 0 {
		return
	}
	s := &Note[finished](r.Run, r.Current.Task).store
	switch s.excused = s.excused || len(s.open)+len(s.landed) > keptWrites; {
	case s.excused:
		s.open, s.landed = nil, nil
	case e.Kind == event.KindRequest && e.Request.Peer == event.Store && len(e.Request.Body) > 0:
		if s.open == nil {
			s.open = map[int]*event.Event{}
		}
		s.open[e.N] = e
	case e.Kind == event.KindUpstream && s.open[e.Call] != nil:
		s.landed = append(s.landed, s.open[e.Call])
		delete(s.open, e.Call)
	}
}

// A storedWrite is one to the agent's store, as it is searched.
type storedWrite struct {
	*event.Event
	table, text string
}

func storedWriteOf(e *event.Event) storedWrite {
	w := storedWrite{e, e.Request.Name, words.Letters(answers.Plain(string(e.Request.Body)))}
	if e.Request.Table != "" {
		w.table = path.Base(e.Request.Table) // a temporary folder has another name in each run
	}
	return w
}

// settleStore looks for a hole: a result that the agent went on from, which the store lacks while it has later entries.
func (r *reporting) settleStore(t *Task, s *storeState) {
	if s.fault == nil || s.asked == nil || s.excused || !t.Claim.Success || s.asked.Start != s.fault.Start {
		return
	}
	request, ok := wire.Recognize(s.asked.Request.URL, s.asked.Request.Body)
	if !ok || len(s.landed) == 0 {
		return
	}
	var landed []storedWrite
	for _, e := range s.landed {
		landed = append(landed, storedWriteOf(e))
	}
	tools := map[string]string{}
	for _, message := range request.Messages {
		for _, call := range message.Calls {
			tools[call.ID] = call.Name
		}
		for _, result := range message.Results {
			if later := r.passesOver(result, landed, s.fault); later != nil {
				tool, store := cmp.Or(result.Name, tools[result.ID], result.ID), later.table
				r.Violate(Violation{
					Code: event.CodeResultNotStored, Cause: "not-stored", Subject: store, Task: t.Name,
					Message: fmt.Sprintf("the result of %s is missing from %s, which has later entries", tool, store),
					Fix: "Mark an entry as saved only after the store has taken it, so that a retry sends it again. " +
						"If it cannot be saved, fail.",
					Events: []int{s.fault.N, later.N, s.asked.N},
				})
				return
			}
		}
	}
}

// passesOver returns a write that went to a table after a fault, if that table
// lacks a result which it has in the good run.
func (r *reporting) passesOver(result wire.ToolResult, landed []storedWrite, fault *event.Event) (later *storedWrite) {
	content, id := words.Letters(answers.Plain(result.Content)), words.Letters(result.ID)
	usual, byID := r.usualPlace(content)
	if usual == "" || !byID && len(content) < shortestResult {
		return nil
	}
	r.Exercise()
	for i, w := range landed {
		isSame := !byID || w.Start != fault.Start || strings.Contains(w.text, id)
		body := string(w.Request.Body)
		unread := strings.Contains(body, ` bytes)"`) || strings.Contains(body, `"uncounted":`)
		switch {
		case isSame && strings.Contains(w.text, content), w.table == usual && unread:
			return nil
		case w.table == usual && w.N > fault.N && later == nil:
			later = &landed[i]
		}
	}
	return later
}

// usualPlace names the table in which the good run keeps a result, and says whether its call's id is kept with it.
func (r *reporting) usualPlace(content string) (table string, byID bool) {
	recording := r.Header.Recording
	if r.recorded == nil {
		r.recorded = []storedWrite{}
		for i := range recording {
			if r.keeps(recording[i].Request) {
				r.recorded = append(r.recorded, storedWriteOf(&recording[i]))
			}
		}
	}
	for _, w := range r.recorded {
		if content == "" || !strings.Contains(w.text, content) {
			continue
		}
		isIn := func(call event.ToolCall) bool {
			return len(call.ID) >= len("call_1") && strings.Contains(w.text, words.Letters(call.ID))
		}
		return w.table, slices.ContainsFunc(recording, func(e event.Event) bool {
			return e.Reply != nil && e.Reply.Answer != nil && slices.ContainsFunc(e.Reply.Answer.Calls, isIn)
		})
	}
	return "", false
}

// keeps reports whether a recorded write adds an entry for good. One that is
// written over is soon out of date anyway, and a file that is never read is a log.
func (r *reporting) keeps(write *event.Request) bool {
	count := func(test func(event.Event) bool) (n int) {
		for _, e := range r.Header.Recording {
			if test(e) {
				n++
			}
		}
		return n
	}
	switch {
	case write == nil || len(write.Body) == 0 || !write.Writes():
		return false
	case write.Table == "":
		return r.Header.Rules.KeepsBooks(write) && (write.Method == http.MethodPost ||
			count(func(e event.Event) bool { return e.Request != nil && e.Request.URL == write.URL && e.Request.Writes() }) == 1)
	case write.Wire == event.FileWire:
		return write.Class == event.Write && count(func(e event.Event) bool {
			return e.Touch != nil && e.Touch.Target == write.Resource && e.Touch.ReadAfter != 0
		}) > 0
	}
	return strings.HasPrefix(write.Name, "INSERT") && write.Class == event.Write
}
