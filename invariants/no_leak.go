package invariants

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// noLeak searches requests for the placeholders of declared secrets, and for
// strings that belong to another tenant. It also sees that two conversations are kept [apart].
//
// It does not find a value that was reworded, split or encrypted. It does not
// check how a call signs in to a model or opens an MCP session, nor the
// agent's output.
var noLeak = Invariant{
	Name:    "no-leak",
	Promise: "declared secrets, and one tenant's or conversation's data, reach no prompt, tool or caller but their own",
	Needs:   "declared secrets or tenants' data, and a call that must not carry them; or two conversations at once",
	New: func(r *Run) Checker {
		r.Watch(newApart(r).watch)
		rules := &r.Header.Rules
		if len(rules.Secrets) == 0 && len(rules.Tenants) == 0 {
			return nil
		}
		return leaks{r, slices.Sorted(maps.Keys(rules.Tenants))}
	},
}

type leaks struct {
	*Run
	tenants []string
}

func (l leaks) Observe(e *event.Event) {
	if e.Kind != event.KindRequest {
		return
	}
	for _, secret := range l.Header.Rules.Secrets {
		l.secret(l.Current.Call, secret)
	}
	if own := l.Current.Task.Job.Tenant; own != "" {
		for _, other := range l.tenants {
			if other != own {
				l.tenant(l.Current.Call, other)
			}
		}
	}
}

func (l leaks) secret(c *Call, secret tape.Secret) {
	r, mark := c.Request, secret.Placeholder
	if mark == "" {
		mark = l.Header.Placeholders[secret.Variable]
	}
	if mark == "" || slices.ContainsFunc(secret.Tools, func(name string) bool { return history.Names(name, r) }) {
		return
	}
	l.Exercise()
	leaked := bytes.Contains(r.Body, []byte(mark))
	if r.Peer == event.Tool && r.Class != event.Protocol {
		leaked = leaked || strings.Contains(unescaped(r.URL), mark)
		for _, values := range r.Header {
			leaked = leaked || slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, mark) })
		}
	}
	if leaked {
		l.Blame(c, Violation{
			Code:    event.CodeSecretLeaked,
			Cause:   "secret",
			Message: fmt.Sprintf("%s carried the secret %s", c.Label(), secret.Variable),
			Fix: "Add a credential only inside the tool that needs it, " +
				"and strip it from results and errors before the model sees them.",
		})
	}
}

func (l leaks) tenant(c *Call, other string) {
	for _, mark := range l.Header.Rules.Tenants[other] {
		l.Exercise()
		if hasWord(c.Request.Body, mark) || hasWord([]byte(unescaped(c.Request.URL)), mark) {
			l.Blame(c, Violation{
				Code:  event.CodeTenantDataLeaked,
				Cause: "tenant",
				Message: fmt.Sprintf("%s, made for tenant %s, carried data of tenant %s", c.Label(),
					c.Task.Job.Tenant, other),
				Fix: "Put the tenant in the key of every cache, memory and conversation.",
			})
			return
		}
	}
}

func unescaped(address string) string {
	if plain, err := url.QueryUnescape(address); err == nil {
		return plain
	}
	return address
}

// hasWord finds a mark unless a digit continues it: "A10" is not in "A100".
func hasWord(text []byte, mark string) bool {
	for found := mark != ""; found; {
		_, text, found = bytes.Cut(text, []byte(mark))
		if found && (len(text) == 0 || !unicode.IsDigit(rune(text[0])) || !unicode.IsDigit(rune(mark[len(mark)-1]))) {
			return true
		}
	}
	return false
}
