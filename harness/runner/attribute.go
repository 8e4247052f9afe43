package runner

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
)

// Task ids sort by arrival, and are unlike anything else in a request.
const taskFormat = "tk%07d"

var taskID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tk\d{7,}`) })

// attribute finds the task of a call that names none: by the task's id, by an id
// that the task's model issued, or because there is no other task.
// Tries are sent one at a time, after all else, so the one that is under way has any call.
func (o *openTasks) attribute(r *event.Request) string {
	text := issuer.Text(r)
	found := slices.Compact(taskID().FindAllString(text, -1))
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.latest; t != nil && t.Job.Recovery && o.byID[t.ID] == t {
		return t.ID
	}
	if len(found) == 0 {
		inText := func(id string) bool { return issuer.Names(text, id) }
		for id, t := range o.byID {
			if len(o.byID) == 1 || slices.ContainsFunc(t.issued, inText) {
				found = append(found, id)
			}
		}
	}
	if len(found) != 1 {
		return ""
	}
	return strings.Clone(found[0])
}
