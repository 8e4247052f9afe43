package process

import (
	"slices"

	"github.com/mishap-dev/mishap/harness/target/process/internal/changes"
	"github.com/mishap-dev/mishap/harness/target/process/internal/filewrite"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// describeChanges returns what says which rows or records a change to a file adds, alters or removes.
// Offline, it reads only the files whose values tell something: those that the recording has tables or a transcript in.
// It never reads a draft, which would put all of the file that it is to replace on the tape.
func (r *run) describeChanges() filewrite.Describer {
	var marks touch.Marks
	var totals changes.Totals
	r.proxy.Log.Observe(marks.Observe)
	return func(c *filewrite.Change) (requests []*event.Request) {
		if !r.recording && !slices.Contains(r.files.read, touch.Family(c.Name)) || touch.IsDraft(c.Name) && c.Kind == filewrite.Written {
			return nil
		}
		isLog := !touch.MayBeStore(c.Name)
		for _, record := range recordsOf(c) {
			var holds []event.Holding
			if r.watched || isLog {
				holds = marks.In(record.Contents())
			}
			holdsConversation := slices.Contains(holds, event.HoldsConversation)
			if isLog && (holdsConversation || !slices.Contains(holds, event.HoldsArguments)) {
				continue // the tape is no copy of the log
			}
			request := totals.Retrace(c.Name, c.Start, record).Request(c.Name)
			if holdsConversation {
				request.Holds = []event.Holding{event.HoldsConversation}
			}
			requests = append(requests, request)
		}
		return requests
	}
}

func recordsOf(c *filewrite.Change) []changes.Record {
	text := changes.Text{Name: c.Name, Old: c.Emptied, After: c.After, Offset: c.Offset}
	switch {
	case c.Kind == filewrite.Committed:
		return changes.Rows(c.Before, c.After, c.Pages)
	case c.Kind == filewrite.Removed:
		return nil
	case c.Kind == filewrite.Replaced, c.Offset < c.Before.Size():
		text.Old = c.Before
	}
	return text.Records()
}
