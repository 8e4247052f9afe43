package touch

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// guess adds to what a table's values say: what else its tools did, and how its file was used.
func (r *tableReader) guess(u *tableUse) Table {
	t, all := u.byValues(), r.answers.spans()
	written := map[*Span]bool{}
	alone := false // some tool may have done nothing else
	for _, n := range u.writes {
		if span := all.at(n); span != nil {
			written[span], alone = true, alone || !span.allSeen()
		}
	}
	files := r.filesOf(u)
	mayBeEffect := func(f *file) bool { return !f.isOwn(all) && (len(f.extents(all)) > 0 || f.isLateEffect(all)) }
	// A journal names the tool of every call. A ledger may serve several tools too, and is all that they do.
	serves := u.namesTool && len(written) < len(all) || !u.namesTool && u.shared && u.carries
	isLedger := serves && alone && u.beyondKeys && !u.outside && !u.conversation && !u.isNamedLikeBookkeeping()
	switch {
	case u.wire == event.FileWire && r.isMixed(u.File):
		t.Effects, t.Unsure = r.besideConversation(u, written)
		t.Unread = !t.Effects
	case (u.wire == event.FileWire || !MayBeStore(u.File)) && !slices.ContainsFunc(files, mayBeEffect):
		t.Effects, t.Unsure, t.Unread = false, false, true
	case slices.ContainsFunc(files, func(f *file) bool { return r.queues.include(f, all) }):
		t.Effects, t.Unsure = false, false
	case isLedger:
		t.Effects, t.Unsure = true, false
	case !t.Effects && alone && u.carries && u.beyondKeys && !u.outside && !u.conversation && !u.namesTool:
		t.Effects, t.Unsure = true, true // only its name speaks against it, and it may be all that a tool does
	case u.wire == event.SQLiteWire && u.late && !u.inside && !u.early && !u.conversation && slices.ContainsFunc(all, isUnseen):
		// A row shows only at its commit, which may come long after its tool.
		t.Effects, t.Unsure = true, !u.whole || u.isNamedLikeBookkeeping()
	case u.wire != event.FileWire:
	case u.late && !u.inside: // a buffer held it back
		t.Effects, t.Unsure = true, u.isNamedLikeBookkeeping() || !slices.ContainsFunc(all, isUnseen)
	case !t.Effects && (alone || !u.inside):
		t.Effects, t.Unsure = true, true
	}
	return t
}

func isUnseen(s Span) bool { return !s.allSeen() }

// filesOf leaves out those that came and went.
func (r *tableReader) filesOf(u *tableUse) []*file {
	return slices.DeleteFunc(slices.Clone(r.files), func(f *file) bool { return !standsFor(f.family, u.File) })
}

// answerSpans finds the spans of a run before there is a plan, which needs to know the tables.
// It cannot tell whose a call is: the tools of an answer are seen once there is a call for each.
type answerSpans []*answerSpan

type answerSpan struct {
	Span
	ids   []string
	calls int
}

func (all *answerSpans) observe(e *event.Event) {
	switch request := e.Request; {
	case e.Reply != nil && e.Reply.Answer != nil && len(e.Reply.Answer.Calls) > 0:
		span := &answerSpan{Span: Span{From: e.N}}
		for _, call := range e.Reply.Answer.Calls {
			span.Tools, span.ids = append(span.Tools, Tool{Name: call.Name}), append(span.ids, call.ID)
		}
		*all = append(*all, span)
	case request == nil || request.Table != "":
	case request.Peer == event.Model:
		for _, span := range *all {
			if span.To == 0 && slices.ContainsFunc(span.ids, func(id string) bool { return bytes.Contains(request.Body, []byte(id)) }) {
				span.To = e.N
			}
		}
	case request.Peer == event.Tool && request.Class != event.Protocol && request.Class != event.Listen:
		all.count(e.N, request.Writes())
	}
}

// credit counts the writes to a table of effects as calls.
func (all answerSpans) credit(writes []int) {
	for _, n := range writes {
		all.count(n, true)
	}
}

func (all answerSpans) count(n int, writes bool) {
	for _, span := range all {
		if span.From > n || span.To != 0 && span.To < n {
			continue
		}
		if span.calls++; writes {
			span.FirstWrite = min(cmp.Or(span.FirstWrite, n), n)
		}
		for i := range span.Tools {
			span.Tools[i].Seen = span.calls >= len(span.Tools)
		}
	}
}

// spans leaves out tool calls that the agent never answered, such as an output schema.
func (all answerSpans) spans() (ended spans) {
	for _, span := range all {
		if span.To != 0 {
			ended = append(ended, span.Span)
		}
	}
	return ended
}
