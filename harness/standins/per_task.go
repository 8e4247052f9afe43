package standins

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/fixtures/plan"
	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/words"
)

// PerTask makes stand-ins for each task of a drill, or each try, from a recording of one task.
type PerTask struct {
	*Set
	// recordedID is the value that named the recorded task, if one is known.
	recordedID string
	id         *regexp.Regexp
	form       *idForm
	// recorded is all the text of the recording, none of whose ids a copy may get.
	recorded string
	// issued finds the ids from a tool's reply by which other calls name the task. It is nil if none does.
	issued *regexp.Regexp
	shared *plan.Plan
	recast Recast
}

// A Recast returns what turns a recorded text into that of a copy of the task.
type Recast func(task string) func(string) string

func (s *Set) recastFor(recordedID string) Recast {
	if s.Recaster == nil {
		return nil
	}
	return s.Recaster(recordedID)
}

// PerTask prepares stand-ins from [FollowPlan] for a drill. Each task's own id
// takes the place of recordedID, unless that is empty.
func (s *Set) PerTask(recordedID string) (t *PerTask, err error) {
	t = &PerTask{Set: s, recordedID: recordedID, recast: s.recastFor(recordedID)}
	if recordedID == "" {
		t.shared, err = plan.Compile(s.Header.Recording, s.Header.Rules)
		return t, err
	}
	t.id = wholeWord(recordedID)
	if !slices.ContainsFunc(s.Header.Recording, func(e event.Event) bool {
		return e.Request != nil && (t.id.Match(e.Request.Body) || t.id.MatchString(e.Request.URL))
	}) {
		return nil, fmt.Errorf("no recorded request holds %q; give the value that named the task when it was recorded",
			recordedID)
	}
	t.form, t.recorded = formOf(recordedID), textOf(s.Header.Recording)
	if ids := t.issuedIDs(); len(ids) > 0 {
		t.issued = wholeWord(ids...)
	}
	return t, nil
}

func textOf(events []event.Event) string {
	var text strings.Builder
	for _, e := range events {
		switch {
		case e.Request != nil:
			text.WriteString(issuer.Text(e.Request) + "\n")
		case e.Reply != nil:
			fmt.Fprintf(&text, "%s\n%v\n", e.Reply.Body(), e.Reply.Answer)
		case e.Delivery != nil && e.Delivery.Request != nil:
			fmt.Fprintln(&text, e.Delivery.Request.Path, e.Delivery.Request.Text)
		case e.Claim != nil && e.Claim.Answer != nil:
			fmt.Fprintln(&text, e.Claim.Answer.Text)
		}
	}
	return text.String()
}

// aliasOf is what takes the place of the recorded id in a copy.
func (t *PerTask) aliasOf(task runner.Task) string {
	switch {
	case t.recordedID == "":
		return ""
	case t.form == nil:
		return task.ID
	}
	return t.form.nth(task.Number(), func(id string) bool { return words.Mentions(t.recorded, id) })
}

// wholeWord finds any of the ids, as its second group.
// One may follow an escape, as in "order:\nA100" or "order%20A100".
func wholeWord(ids ...string) *regexp.Regexp {
	for i, id := range ids {
		ids[i] = regexp.QuoteMeta(id)
	}
	return regexp.MustCompile(`(^|[^0-9A-Za-z]|` + words.Escape + `)(` + strings.Join(ids, "|") + `)($|[^0-9A-Za-z])`)
}

// prefixedID is an id such as ch_3PqA1b, which stays one when it grows longer.
var prefixedID = regexp.MustCompile(`\b[A-Za-z]+[_-][0-9A-Za-z]*[0-9][0-9A-Za-z]*\b`)

// issuedIDs lists the ids that a tool gave, and that the model then passed to a call without the task's own id.
func (t *PerTask) issuedIDs() (ids []string) {
	var replies, passed, sent string
	for _, x := range event.Exchanges(t.Header.Recording) {
		if x.Reply != nil && x.Reply.Answer != nil {
			for _, call := range x.Reply.Answer.Calls {
				passed += call.Arguments
			}
		}
		if x.Request.Peer != event.Tool {
			continue
		}
		text := x.Request.URL + " " + string(x.Request.Body)
		for _, id := range prefixedID.FindAllString(text, -1) {
			if !t.id.MatchString(text) && strings.Contains(replies, id) && strings.Contains(passed, id) &&
				!strings.Contains(sent, id) {
				ids = append(ids, id)
			}
		}
		if sent += text; x.Reply != nil {
			replies += string(x.Reply.Body())
		}
	}
	return ids
}

// Copiers lists the ways to send a service its recorded task again, the best first: under a new name,
// which nothing that the service remembers can match, and as it was. A strict replay has none.
func (s *Set) Copiers(recordedID string) (copiers []runner.Admitter) {
	if s.plan == nil {
		return nil
	}
	if recordedID != "" {
		if renamed, err := s.PerTask(recordedID); err == nil { // the id may be that of another recording
			copiers = append(copiers, renamed)
		}
	}
	return append(copiers, &PerTask{Set: s, shared: s.plan, recast: s.recastFor("")})
}

// Admit makes a task's stand-ins, and says in its job what a good run of it does.
func (t *PerTask) Admit(task *runner.Task, _ int) (runner.StandIns, error) {
	task.Renames, task.Alias = t.recordedID, t.aliasOf(*task)
	recording, err := t.recording(*task)
	if err != nil {
		return nil, err
	}
	job := recording.Job()
	job.Tenant = task.Job.Tenant
	task.Job = job
	return standin.New(recording, event.Retries), nil
}

func (t *PerTask) recording(task runner.Task) (*plan.Plan, error) {
	if t.shared != nil && t.recast == nil {
		return t.shared, nil
	}
	r := t.renamer(task)
	events := slices.Clone(t.Header.Recording)
	for i := range events {
		if e := &events[i]; e.Request != nil {
			e.Request = r.request(*e.Request)
		} else if e.Reply != nil {
			e.Reply = r.reply(*e.Reply)
		}
	}
	return plan.Compile(events, t.Header.Rules)
}
