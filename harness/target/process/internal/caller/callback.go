package caller

import (
	"net/url"
	"strings"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// noteCallback takes the recording's next call. A callback is the last write behind a request's answer,
// which no model call follows, if the request gave its address or its body says that the work is done.
// An earlier call to the same place must say that the work goes on, or nothing would tell the two apart.
func (s Script) noteCallback(r *event.Request, behind bool) {
	c := Conversation{Script: s, At: len(s) - 1}
	for c.Polls() {
		c.At--
	}
	step := c.Step()
	if r.Peer == event.Model {
		step.callback = ""
	}
	if !writes(r) {
		return
	}
	said := answers.InCallback(r)
	step.callback = ""
	if said.State != event.ClaimSucceeded {
		return
	}
	if behind && !step.sounded[r.Name] && (said.Stated || step.gives(r.URL)) {
		step.callback, step.namesCallback = r.Name, step.gives(r.URL)
	}
	if step.sounded == nil {
		step.sounded = map[string]bool{}
	}
	step.sounded[r.Name] = true
}

// gives reports whether the request holds an address, its query aside.
func (s Step) gives(address string) bool {
	address, _, _ = strings.Cut(address, "?")
	text := strings.ReplaceAll(s.whole(), `\/`, "/")
	return strings.Contains(text, address) || strings.Contains(text, url.QueryEscape(address))
}

// Callback names the call by which the service says how the next step went, or is empty.
// Only the last request that gives it work has one, since a callback speaks for the whole task.
func (c Conversation) Callback() string {
	for later := (Conversation{c.Script, c.At + 1}); later.At < len(c.Script); later.At++ {
		if !later.Polls() {
			return ""
		}
	}
	return c.Step().callback
}

// AsksForCallback reports whether the next step has a callback, and gives its address.
func (c Conversation) AsksForCallback() bool { return c.Callback() != "" && c.Step().namesCallback }
