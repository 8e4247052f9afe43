// Package names checks that each name in a target's rules is that of something
// in its recordings. A rule about nothing would leave its promise untested.
package names

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/touch"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Known is what a target's recordings show, all taken together.
type Known struct {
	Rules tape.Rules
	// Hosts are those of services that are really called, which may have moved since they were recorded.
	Hosts []string
	// Faults and Scenarios are the user's own.
	Faults    []*fault.Fault
	Scenarios []*scenarios.Scenario

	calls []*event.Request
	// listed are the tools that an MCP server offered, called or not.
	listed      []string
	activations []string
}

// Learn takes in the events of one recording.
func (k *Known) Learn(recording []event.Event) {
	taped := event.Exchanges(recording)
	for i, x := range classify.Redescribe(recording, touch.WithGuesses(k.Rules, touch.Tables(recording, k.Rules))) {
		if r := taped[i].Request; r.Wire == "" && x.Request.Wire != "" && r.Peer == event.Tool && !x.Request.Writes() {
			k.calls = append(k.calls, r) // a rule may have the name under which it was taken for plain HTTP
		}
		k.calls = append(append(k.calls, x.Request), x.Hosted...)
		if x.Request.Class == event.Protocol && x.Reply != nil {
			for _, tool := range wire.ResultOf(x.Request, x.Reply).Tools {
				k.listed = append(k.listed, tool.Name)
			}
		}
	}
	for _, e := range recording {
		if e.Report != nil {
			k.activations = append(k.activations, e.Report.Activation())
		}
	}
}

// Check returns the first name in the rules that matches nothing, or nil.
func (k *Known) Check() *yamlfile.Mistake {
	return cmp.Or(
		k.checkTools(), k.checkTables(), k.checkSecrets(), k.checkConcurrency(), k.checkMechanisms(), k.checkIgnored(),
		k.checkSurvives(),
	)
}

func mistake(problem string, path ...any) *yamlfile.Mistake {
	return &yamlfile.Mistake{Path: path, Problem: problem}
}

// checkTables leaves bookkeeping alone: a table that no recording writes to is that anyway.
func (k *Known) checkTables() *yamlfile.Mistake {
	var known []string
	for _, call := range k.calls {
		if call.Table != "" && len(call.Body) > 0 {
			known = append(known, call.TablePart())
		}
	}
	for i, name := range k.Rules.Effects {
		covers := func(table string) bool {
			effects, _ := tape.Rules{Effects: []string{name}}.Table(table)
			return effects
		}
		if !slices.ContainsFunc(known, covers) {
			return mistake(fmt.Sprintf("no recording writes to the table or file %q%s", name, yamlfile.Choices(name, known)), "effects", i)
		}
	}
	return nil
}

func (k *Known) checkSecrets() *yamlfile.Mistake {
	for i, secret := range k.Rules.Secrets {
		for j, name := range secret.Tools {
			known := k.toolNames()
			for _, call := range k.calls {
				known = append(known, call.Name) // a model, too, may be allowed a secret
			}
			if !slices.Contains(known, name) && len(k.callsOf(name)) == 0 {
				return mistake(noCall(name, known), "secrets", i, "tools", j)
			}
		}
	}
	return nil
}

func (k *Known) checkConcurrency() *yamlfile.Mistake {
	known := slices.Clone(k.Hosts)
	for _, call := range k.calls {
		known = append(known, call.Resource)
	}
	for _, tool := range k.Rules.Tools {
		known = append(known, tool.Resource)
	}
	for _, name := range slices.Sorted(maps.Keys(k.Rules.Limits.Concurrency)) {
		if !slices.Contains(known, name) {
			problem := fmt.Sprintf("no recorded call goes to this resource%s; name a host, or the `resource` of a tool",
				yamlfile.Choices(name, known))
			return mistake(problem, "limits", "concurrency", name)
		}
	}
	return nil
}

// meaningful are the activations that invariants read.
var meaningful = map[string][]string{
	event.Ledger:   {event.LedgerPending, event.LedgerCompensated, event.LedgerUncompensatable, event.LedgerHandedOff},
	event.Breaker:  {event.BreakerOpen, event.BreakerHalfOpen, event.BreakerClosed},
	event.Approval: {event.ApprovalGranted, event.ApprovalDenied},
	event.Lease:    {event.LeaseAcquired, event.LeaseReleased},
	event.End: {
		event.EndSucceeded, event.EndIncomplete, event.EndBlocked, event.EndFailed, event.EndNeedsReview, event.EndCancelled,
	},
	event.Checkpoint: {""}, event.Redelivered: {""}, event.Cancel: {""}, event.KillSwitch: {""},
}

// checkMechanisms refuses only a near miss: an agent may report any name, and most only after a fault.
func (k *Known) checkMechanisms() *yamlfile.Mistake {
	known := slices.Clone(k.activations)
	for name, states := range meaningful {
		for _, state := range states {
			known = append(known, (&event.Report{Name: name, State: state}).Activation())
		}
	}
	slices.Sort(known)
	for i, name := range k.Rules.Mechanisms {
		if meant := yamlfile.Misspelt(name, known); meant != "" && !slices.Contains(k.Rules.Mechanisms, meant) {
			return mistake(fmt.Sprintf("no report is named %q (did you mean %s?)", name, meant), "mechanisms", i)
		}
	}
	return nil
}

// checkIgnored refuses only a near miss: a retry may have a field that no recorded call has.
func (k *Known) checkIgnored() *yamlfile.Mistake {
	check := func(key string, names []string, namesIn func(*event.Request) []string) *yamlfile.Mistake {
		if len(names) == 0 {
			return nil
		}
		recorded := map[string]bool{}
		for _, call := range k.calls {
			for _, name := range namesIn(call) {
				recorded[name] = true
			}
		}
		known := slices.Sorted(maps.Keys(recorded))
		for i, name := range names {
			meant := yamlfile.Misspelt(name, known)
			indexed := strings.ContainsAny(name, "*0123456789") // one index is always near another
			if meant != "" && !indexed && !slices.Contains(names, meant) {
				return mistake(fmt.Sprintf("no recorded call has %q (did you mean %s?)", name, meant), "ignore", key, i)
			}
		}
		return nil
	}
	return cmp.Or(check("fields", k.Rules.Ignore.Fields, match.Fields), check("query", k.Rules.Ignore.Query, parameters))
}

func parameters(call *event.Request) []string {
	_, query, _ := strings.Cut(call.URL, "?")
	values, _ := url.ParseQuery(query) // what parses is still there
	return slices.Collect(maps.Keys(values))
}
