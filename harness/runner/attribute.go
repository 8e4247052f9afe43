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

// What takes the place of "tk" where an id must be a number, or a UUID.
const numberPrefix, uuidPrefix = "73", "7a5c7a5c-7a5c-47a5-8c7a-5c7a5"

var (
	taskID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tk\d{7,}`) })
	otherID = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?:\b|\\[nt]|%20)` + numberPrefix + `|` + uuidPrefix + `)(\d{7})\b`)
	})
	uuid = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	})
)

// IDLike spells a task's id so that it can stand where the recorded one did, if that was a number or a UUID.
func IDLike(recorded, task string) string {
	digits, numbered := strings.CutPrefix(task, "tk")
	switch {
	case numbered && strings.Trim(recorded, "0123456789") == "":
		return numberPrefix + digits
	case numbered && uuid().MatchString(recorded):
		return uuidPrefix + digits
	}
	return task
}

// attribute finds the task of a call that names none: by the task's id, by an id
// that the task's model issued, or because there is no other task.
// Tries are sent one at a time, after all else, so the one that is under way has any call.
func (o *openTasks) attribute(r *event.Request) string {
	text := issuer.Text(r)
	found := slices.Compact(taskID().FindAllString(text, -1))
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.latest; t != nil && t.Job.Beside != nil {
		return o.eitherOf(t, text)
	} else if t != nil && t.Job.Recovery && o.byID[t.ID] == t {
		return t.ID
	}
	if len(found) == 0 && len(o.byID) > 1 {
		found = o.namedOtherwise(text)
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

// namedOtherwise lists the open tasks whose ids a text has as numbers or UUIDs. Its caller holds the lock.
func (o *openTasks) namedOtherwise(text string) (found []string) {
	for _, groups := range otherID().FindAllStringSubmatch(text, -1) {
		if id := "tk" + groups[1]; o.byID[id] != nil && !slices.Contains(found, id) {
			found = append(found, id)
		}
	}
	return found
}

// reassign gives a call to the only task that it names. Processes that share a database may finish each other's work.
func (o *openTasks) reassign(own string, r *event.Request) string {
	text := issuer.Text(r)
	found := slices.Compact(taskID().FindAllString(text, -1))
	if len(found) == 0 {
		o.mu.Lock()
		defer o.mu.Unlock()
		found = o.namedOtherwise(text)
	}
	if len(found) != 1 || !taskID().MatchString(own) {
		return own
	}
	return strings.Clone(found[0])
}
