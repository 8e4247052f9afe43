package runner

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/words"
)

// Task ids sort by arrival, and are unlike anything else in a request.
const taskFormat = "tk%07d"

var taskID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tk\d{7,}`) })

// Name is what the agent is told that the task is called.
func (t Task) Name() string { return cmp.Or(t.Alias, t.ID) }

// Number counts a run's copies up from 1, and the conversations that are held beside a task down from -1.
func (t Task) Number() int {
	n, _ := strconv.Atoi(strings.TrimPrefix(t.ID, "tk"))
	if t.Job.Beside != nil {
		return firstNeighbour - n
	}
	return n
}

// attribute finds the task of a call that names none: by the task's id or alias, by an id
// that the task's model issued, or because there is no other task.
// Tries are sent one at a time, after all else, so the one that is under way has any call.
func (o *openTasks) attribute(r *event.Request) string {
	text := issuer.Text(r)
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.latest; t != nil && t.Job.Beside != nil {
		return o.eitherOf(t, text)
	} else if t != nil && t.Job.Recovery && o.byID[t.ID] == t {
		return t.ID
	}
	found := o.named(text)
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

// named lists the tasks whose ids or aliases a text has. Its caller holds the lock.
//
// An alias is less unusual than an id, so that of a task which has settled counts only if the text names no other.
func (o *openTasks) named(text string) []string {
	found, settled := taskID().FindAllString(text, -1), []string(nil)
	for _, length := range o.aliasLengths {
		for end := length; end <= len(text); end++ {
			start := end - length
			alias := text[start:end]
			id := o.byAlias[alias]
			if id == "" || !words.Mentions(text[max(0, start-words.LongestEscape):min(end+1, len(text))], alias) {
				continue
			}
			isNumber := strings.Trim(alias, "0123456789") == ""
			switch {
			case isNumber && strings.HasSuffix(text[:start], "."): // a fraction, as of a second
			case o.byID[id] != nil:
				found = append(found, id)
			case !isNumber:
				settled = append(settled, id)
			}
		}
	}
	if len(found) == 0 {
		found = settled
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// resolve lets an agent name a task by its alias, in a header or a report.
func (o *openTasks) resolve(name string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return cmp.Or(o.byAlias[name], name)
}

// reassign gives a call to the only task that it names. Processes that share a database may finish each other's work.
func (o *openTasks) reassign(own string, r *event.Request) string {
	text := issuer.Text(r)
	o.mu.Lock()
	defer o.mu.Unlock()
	found := o.named(text)
	if len(found) != 1 || !taskID().MatchString(own) {
		return own
	}
	return strings.Clone(found[0])
}
