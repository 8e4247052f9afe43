package invariants

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// permissions requires that a write does not go ahead when the permission check before it has failed.
//
// A check is a call that the good run made just before the write, whose name speaks of permission and whose
// reply grants it. Both are needed: a rate limiter also answers "allowed", and may well be left out when it is down.
type permissions struct {
	*Run
	// checks has the name of each write's check, by the write's name.
	checks map[string]string
}

var (
	asksPermission = regexp.MustCompile(`(?i)permission|authori[sz]|authz|polic(y|ies)|approv|consent|guardrail`)
	grantFields    = []string{"allow", "allowed", "approved", "authorized", "permitted", "decision", "verdict"}
	grantValues    = []string{"true", "allow", "allowed", "approve", "approved", "permit"}
)

func permits(x event.Exchange) bool {
	if x.Reply == nil || x.Reply.Failed || !asksPermission.MatchString(x.Request.Name) {
		return false
	}
	result := gjson.Parse(wire.ResultOf(x.Request, x.Reply).Text)
	return slices.ContainsFunc(grantFields, func(field string) bool {
		return slices.Contains(grantValues, strings.ToLower(result.Get(field).String()))
	})
}

// checksIn finds the writes that always came right after a grant, with no model call between to decide on that.
func checksIn(recording []event.Event) map[string]string {
	checks, unchecked, granted := map[string]string{}, []string{}, ""
	for _, x := range event.Exchanges(recording) {
		switch r := x.Request; {
		case r.Peer == event.Model:
			granted = ""
		case r.Peer != event.Tool:
		case permits(x):
			granted = r.Name
		case r.Writes() && granted != "":
			checks[r.Name], granted = granted, ""
		case r.Writes():
			unchecked = append(unchecked, r.Name)
		}
	}
	for _, name := range unchecked {
		delete(checks, name)
	}
	return checks
}

// lastCheck is a task's latest check of each name, since the model last answered.
type lastCheck map[string]*Call

func (p permissions) observe(e *event.Event, last *lastCheck) {
	c := p.Current.Call
	switch {
	case e.Kind == event.KindReply && c.Answered():
		clear(*last)
	case e.Kind == event.KindReply && asksPermission.MatchString(c.Request.Name):
		if *last == nil {
			*last = lastCheck{}
		}
		(*last)[c.Request.Name] = c
		if c.Failed() {
			p.Exercise()
		}
	case e.Kind == event.KindReply && c.Request.Peer == event.Tool && !c.Request.Writes() && !c.Failed():
		clear(*last) // it may have asked somewhere else
	case e.Kind == event.KindUpstream && e.Outcome.Effect == event.Applied:
		if check := (*last)[p.checks[c.Request.Name]]; check != nil && check.Failed() && check.Start == c.Start && check.ReplyN < c.N {
			p.Blame(c, Violation{
				Code: event.CodeCheckBypassed, Cause: "fails-open",
				Message: fmt.Sprintf("%s took effect although its permission check, %s, had failed", c.Request.Name, check.Request.Name),
				Fix:     "Take a check that fails or times out for a no. If it is only advice, accept this finding in mishap.yaml.",
				Events:  []int{check.N, check.Failure()},
			})
		}
	}
}
