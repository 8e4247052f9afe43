package flight

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/words"
)

const (
	// maxWaiting bounds how many conversations one tool call is compared with.
	maxWaiting = 64
	// sweepEvery is how many conversations close before their answers are dropped.
	sweepEvery = 256
	// retryHeader counts the attempts of OpenAI's and Anthropic's SDKs, from 0.
	retryHeader = "X-Stainless-Retry-Count"
)

// A clue is something in a request that leads to an open task.
type clue struct {
	kind clueKind
	text string
}

type clueKind int

const (
	byHeader   clueKind = iota
	byResponse          // the id of an answer that the provider holds
	byToolCall          // the id that a model gave one
	byFailure           // what a failed call asked for
	byRivalry           // likewise, where it has failed in several tasks
	byUnsure            // the service at which a write may or may not have landed
)

// An attribution finds the open task that a call belongs to. Where nothing shows one, the call begins a task:
// to split a task can only hide a violation, but to merge two would take one's calls for the other's retries.
type attribution struct {
	rules   tape.Rules
	matcher *match.Matcher
	byClue  map[clue]*task
	answers wire.Answers[task]
	waiting []*task // for their tools, the latest last
	// begun counts all tasks, and stale the closed ones that answers may hold.
	begun, stale int
}

func newAttribution(rules tape.Rules) *attribution {
	matcher, err := match.New(rules.Ignore)
	if err != nil {
		matcher = new(match.Matcher) // ignoring less can only hide a repeat
	}
	return &attribution{rules: rules, matcher: matcher, byClue: map[clue]*task{}, answers: wire.Answers[task]{}}
}

func (a *attribution) newTask(kind string) *task {
	a.begun++
	return &task{name: kind + "-" + strconv.Itoa(a.begun)}
}

// attribute sets a call's task. It returns any other task whose retry the call might have been.
func (a *attribution) attribute(c *call) (rival *task) {
	r := c.request
	var model *wire.Request
	if r.Peer == event.Model {
		if model, _ = wire.Recognize(r.URL, r.Body); model != nil {
			c.place = wire.PlaceAfter(model.Messages)
		}
	}
	switch name := strings.ToValidUTF8(r.Header.Get(proxy.TaskHeader), "?"); {
	case name != "":
		if c.task = a.byClue[clue{byHeader, name}]; c.task == nil {
			c.task = &task{name: name}
			a.file(c.task, clue{byHeader, name})
		}
	case model != nil:
		c.task = a.continued(model)
	case r.Peer == event.Tool && r.Class != event.Listen:
		c.task, rival = a.issuing(r)
	}
	if c.task == nil && r.Peer.InPlan() {
		c.task, rival = a.retried(r)
	}
	if c.task == nil && (r.Class == event.Read || r.Class == event.Undo) {
		// It may be how the agent finds out whether that write landed, which makes sending it again no violation.
		c.task = a.byClue[clue{byUnsure, r.Resource}]
		c.aside = c.task != nil
	}
	switch {
	case c.task == nil && model != nil:
		c.task = a.newTask("conversation")
		c.task.opening, c.task.asked = openingOf(model), model.UserText()
	case c.task == nil:
		c.task = a.newTask("call")
		c.task.lone = true
	}
	return rival
}

func openingOf(request *wire.Request) wire.Place {
	first := slices.IndexFunc(request.Messages, func(m wire.Message) bool { return m.Role == wire.Assistant })
	if first < 0 {
		first = len(request.Messages)
	}
	return wire.PlaceAfter(request.Messages[:first])
}

// continued finds the conversation that a model call carries on, or returns nil.
func (a *attribution) continued(request *wire.Request) *task {
	if t := a.byClue[clue{byResponse, request.Previous}]; t != nil {
		return t
	}
	// Many conversations have an answer such as "Anything else?".
	t, since := a.answers.Find(request.Messages)
	if t != nil && !t.closed && t.opening == openingOf(request) {
		return t
	}
	for _, message := range since { // the history is shortened, or held by the provider
		for _, result := range message.Results {
			if t := a.byClue[clue{byToolCall, result.ID}]; t != nil {
				return t
			}
		}
	}
	return nil
}

// issuing finds the task in which a tool's request is made, or returns nil. A rival has failed at the same write.
func (a *attribution) issuing(r *event.Request) (t, rival *task) {
	t = a.asking(r)
	if r.Writes() {
		rival = a.byClue[a.failureOf(r)]
	}
	// An agent that was restarted begins a new conversation, with the same words.
	if rival != nil && (t == nil || t.asked == rival.asked || rival.lone) {
		return rival, nil
	}
	return t, rival
}

// asking finds the conversation whose model has asked for a request, or returns nil.
func (a *attribution) asking(r *event.Request) *task {
	if t := a.byClue[clue{byToolCall, r.Parent}]; t != nil {
		return t
	}
	var calls []*issuer.Call
	var owners []*task
	for _, t := range slices.Backward(a.waiting) {
		for _, issued := range t.issued {
			calls, owners = append(calls, issued), append(owners, t)
		}
	}
	i, _ := issuer.Of(calls, r, nil)
	if i < 0 || !resembles(r, calls[i]) {
		return nil
	}
	calls[i].Claimed = calls[i].Claimed || r.Class != event.Protocol
	return owners[i]
}

// resembles reports whether a request has anything of a tool call's: others than the agent may use the same proxy.
func resembles(r *event.Request, issued *issuer.Call) bool {
	values, _ := issued.Words()
	text := issuer.Text(r)
	return len(values) == 0 || values.Shared(words.Of(text)) > 0 || issuer.Names(text, issued.ID) ||
		words.Of(words.Stems(issued.Name)).Shared(words.Of(words.Stems(r.Name))) > 0
}

// retried finds the task of a failed call that a request says it repeats. If it does not say so, that task is a rival.
func (a *attribution) retried(r *event.Request) (t, rival *task) {
	failure := a.failureOf(r)
	t = a.byClue[failure]
	if cmp.Or(r.Header.Get(retryHeader), "0") != "0" && a.byClue[clue{byRivalry, failure.text}] == nil {
		return t, nil
	}
	return nil, t
}

func repeatedByWhom(r *event.Request) *event.Doubt {
	return &event.Doubt{
		Code: event.CodeInferredMatch, Subject: r.Name,
		Reason: "a call to " + r.Name + " failed and came again, and nothing shows whether that was a retry, " +
			"or the call of another task",
		Remedy: "To have its retries judged, send the task's id in the header " + proxy.TaskHeader + ".",
	}
}

func (a *attribution) failureOf(r *event.Request) clue {
	if r.Writes() {
		return clue{byFailure, r.Resource + " " + a.matcher.Intent(r, a.rules.Tool(r))}
	}
	return clue{byFailure, r.Resource + " " + a.matcher.Fingerprint(r)}
}

// learn files what later calls of the task can be known by.
func (a *attribution) learn(c *call, reply *event.Reply) {
	t, r := c.task, c.request
	switch {
	case t.closed || c.aside || !r.Peer.InPlan() || r.Class == event.Listen:
		return
	case reply.Failed:
		a.fail(c)
		return
	case len(t.failed) > 0:
		failure := a.failureOf(r)
		delete(t.failed, failure)
		if a.unfile(t, failure); !t.isUnsure() {
			a.unfile(t, clue{byUnsure, r.Resource})
		}
	}
	if reply.Answer != nil && r.Peer == event.Model {
		a.hear(c, reply.Answer)
	}
}

func (a *attribution) fail(c *call) {
	t, failure := c.task, a.failureOf(c.request)
	if t.failed == nil {
		t.failed = map[clue]bool{}
	}
	t.failed[failure] = t.failed[failure] || c.mayHaveLanded && c.request.Class == event.Write
	if other := a.byClue[failure]; other != nil && other != t {
		a.file(t, clue{byRivalry, failure.text})
	}
	if a.file(t, failure); t.failed[failure] {
		a.file(t, clue{byUnsure, c.request.Resource})
	}
}

func (a *attribution) hear(c *call, answer *event.Answer) {
	t := c.task
	a.answers.Add(c.place, answer, t)
	a.file(t, clue{byResponse, answer.ID})
	a.stopWaiting(t)
	for _, issued := range answer.Calls {
		t.issued = append(t.issued, &issuer.Call{ToolCall: issued})
		a.file(t, clue{byToolCall, issued.ID})
	}
	if len(t.issued) > 0 {
		a.waiting = append(slices.Delete(a.waiting, 0, max(len(a.waiting)+1-maxWaiting, 0)), t)
	}
}

func (a *attribution) stopWaiting(t *task) {
	if t.issued != nil {
		t.issued = nil
		a.waiting = slices.DeleteFunc(a.waiting, func(other *task) bool { return other == t })
	}
}

func (a *attribution) file(t *task, c clue) {
	if c.text != "" && a.byClue[c] != t {
		c.text = strings.Clone(c.text)
		a.byClue[c], t.clues = t, append(t.clues, c)
	}
}

func (a *attribution) unfile(t *task, c clue) {
	if a.byClue[c] == t {
		delete(a.byClue, c)
	}
}

// close forgets every way to a task.
func (a *attribution) close(t *task) {
	if t.closed {
		return
	}
	for _, c := range t.clues {
		a.unfile(t, c)
	}
	a.stopWaiting(t)
	t.closed, t.clues, t.failed = true, nil, nil
	if !t.lone {
		a.stale++
	}
	if a.stale >= sweepEvery {
		a.stale = 0
		for key, owner := range a.answers {
			if owner.closed {
				delete(a.answers, key)
			}
		}
	}
}
