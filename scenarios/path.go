package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Path is the calls and points that one run went through, in order.
type Path struct {
	places []fault.Place
	// live has one place for each live service. Which packet a fault hits there depends
	// on timing, so sweeps and searches, which pin their faults, leave these out.
	live []fault.Place
	// faulted and latest are how many of them came up to the first fault and the last new one.
	faulted, latest int
	rule            int
	asked           *event.Delivery
	// issued holds the model's tool calls, by how many places came before them.
	issued map[int][]event.ToolCall
	// struck holds the steps at which the first rule fired, and failed means that any call did fail.
	struck []string
	failed bool
}

// Observe takes the run's next event.
func (p *Path) Observe(e *event.Event) {
	switch e.Kind {
	case event.KindRequest:
		p.places = append(p.places, fault.Place{Request: e.Request, Asked: p.asked})
	case event.KindReply:
		p.replied(e.Reply)
	case event.KindDelivery:
		if e.Delivery.Asks() {
			p.asked = e.Delivery
		}
	case event.KindPoint:
		if e.Point.Site == event.LiveTraffic {
			p.live = append(p.live, fault.Place{Point: e.Point})
		} else {
			p.places = append(p.places, fault.Place{Point: e.Point})
		}
	case event.KindFault:
		if p.faulted == 0 {
			p.faulted = len(p.places)
		}
		if e.Fault.Rule > p.rule {
			p.rule, p.latest = e.Fault.Rule, len(p.places)
		}
		if e.Fault.Rule == 1 && !slices.Contains(p.struck, e.Fault.Step) {
			p.struck = append(p.struck, e.Fault.Step)
		}
	}
}

func (p *Path) replied(reply *event.Reply) {
	p.failed = p.failed || reply.Failed
	if reply.Answer == nil || len(reply.Answer.Calls) == 0 {
		return
	}
	if p.issued == nil {
		p.issued = map[int][]event.ToolCall{}
	}
	p.issued[len(p.places)] = append(p.issued[len(p.places)], reply.Answer.Calls...)
}

// Count is the number of places that the rule matches.
func (p *Path) Count(rule fault.Placed) (count int) {
	for _, places := range [][]fault.Place{p.places, p.live} {
		for _, place := range places {
			if reaches(&rule, place) && !rule.PassesOver(place) {
				count++
			}
		}
	}
	return count
}

// reaches is Matches for a place from a tape, where one point stands for both sides of a write.
func reaches(rule *fault.Placed, place fault.Place) bool {
	if place.Point != nil {
		side := *place.Point
		side.After = rule.When == fault.After
		place.Point = &side
	}
	return rule.Matches(place)
}

// A Subject is what scenarios are fitted to: an agent on one case.
type Subject struct {
	Case string
	// Baseline is its run with no fault.
	Baseline *Path
	Offers   []string
	Tenants  []string
	// BlindToFiles means that this system does not let mishap see its writes to files.
	BlindToFiles bool
	// Tools are its rules' own, which may provide for calls that no good run shows.
	Tools []tape.Tool
	// Extra holds the user's own faults.
	Extra []*fault.Fault
}

// Faults lists those that a sweep or a search may place on the subject.
func (a *Subject) Faults() []*fault.Fault {
	return slices.DeleteFunc(append(fault.All(), a.Extra...), func(f *fault.Fault) bool {
		return f.OnRequest || !a.offers(f)
	})
}

// kindOf returns the fault that a rule names.
func (a *Subject) kindOf(rule fault.Rule) *fault.Fault { return fault.Find(rule.Fault, a.Extra...) }

func (a *Subject) placed(rule fault.Rule) fault.Placed { return a.kindOf(rule).Place(rule) }

func (a *Subject) offers(f *fault.Fault) bool {
	return f.Needs == "" || slices.Contains(a.Offers, f.Needs)
}

// Meets reports whether the subject offers all of a scenario's faults, wherever they are placed.
func (a *Subject) Meets(s *Scenario) bool {
	return !slices.ContainsFunc(s.Faults, func(rule fault.Rule) bool { return !a.offers(a.kindOf(rule)) })
}

// undoes reports whether the subject can compensate.
func (a *Subject) undoes() bool {
	return slices.ContainsFunc(a.Tools, func(t tape.Tool) bool { return t.Undoes != "" || t.Class == event.Undo })
}

// Lacks says what a scenario needs that the subject does not have, or returns "".
func (a *Subject) Lacks(s *Scenario) string {
	for i, rule := range s.Faults {
		kind := a.kindOf(rule)
		if !a.offers(kind) {
			return "needs " + kind.Needs
		}
		if rule.Tenant != "" && !slices.Contains(a.Tenants, rule.Tenant) {
			return "needs the tenant " + rule.Tenant
		}
		placed := kind.Place(rule)
		count, role := a.Baseline.Count(placed), cmp.Or(rule.On, kind.On[0])
		switch {
		case i > 0 && role == fault.OnUndo && !a.undoes():
			return "needs " + needed[fault.OnUndo]
		case i > 0 && (count > 0 || role == fault.OnUndo || rule.Step != "" || rule.Tool != ""):
			// A later fault may be meant for a place that only the earlier ones open.
		case count < placed.Nth:
			return "needs " + a.missing(rule, role, count)
		}
	}
	return ""
}

var needed = map[fault.Role]string{
	fault.OnUndo: "an undo", fault.OnMCP: "MCP", fault.OnHandshake: "MCP", fault.OnPoint: "a named crash point",
	fault.OnStore: "a store", fault.OnLedger: "a store", fault.OnCheckpoint: "a store",
	fault.OnCommit: "a write to a database or a state file", fault.OnEffectCommit: "an effect in a database or a file",
	fault.OnLock: "a write to an SQLite database",
	fault.OnSide: "a side conversation", fault.OnChild: "a child agent", fault.OnAnswer: "a final answer",
	fault.OnBatch:    "several tool calls in one answer",
	fault.OnHosted:   "a write that the provider makes",
	fault.OnDecision: "a tool call", fault.OnReadDecision: "a read", fault.OnWriteDecision: "a write",
}

var storeRoles = []fault.Role{fault.OnStore, fault.OnLedger, fault.OnCheckpoint, fault.OnCommit, fault.OnEffectCommit, fault.OnLock}

func (a *Subject) missing(rule fault.Rule, role fault.Role, count int) string {
	plays := func(role fault.Role) bool {
		return slices.ContainsFunc(a.Baseline.places, func(p fault.Place) bool { return p.Plays(role) })
	}
	kind := a.kindOf(rule)
	own := kind.On
	forbids := func(p fault.Place) bool {
		return p.Request != nil && p.Plays(role) && slices.Contains(p.Request.Forbids, kind.Slip)
	}
	fair := func(p fault.Place) bool { return p.Plays(role) && kind.Unfair(p) == "" }
	switch {
	case a.BlindToFiles && count == 0 && !plays(fault.OnStore) && slices.Contains(storeRoles, role):
		return "a store, and this system does not let mishap see writes to files"
	case count > 0:
		return fmt.Sprintf("more %s calls", role)
	case len(kind.Moves) > 0 && plays(role) && !slices.ContainsFunc(a.Baseline.places, fair):
		return a.unfair(kind, role)
	case slices.ContainsFunc(a.Baseline.places, forbids):
		return kind.Slip.Needs()
	case rule.Step+rule.Tool+rule.Resource != "":
		return rule.Step + rule.Tool + rule.Resource
	case role == fault.OnChild && needed[own[0]] != "":
		return needed[role] + " with " + needed[own[0]]
	case role == fault.OnCommit && !plays(role), role == fault.OnEffectCommit && !plays(role):
		return needed[role]
	case !slices.ContainsFunc(own, plays) && needed[own[0]] != "":
		return needed[own[0]]
	case plays(role) && kind.Lacking != "":
		return kind.Lacking
	case plays(role):
		return "streaming or another wire"
	}
	return cmp.Or(needed[role], fmt.Sprintf("a %s call", role))
}

// unfair says why the caller cannot make a fault's moves at any place with the role.
func (a *Subject) unfair(kind *fault.Fault, role fault.Role) string {
	places := a.Baseline.places
	move := kind.Unfair(places[slices.IndexFunc(places, func(p fault.Place) bool { return p.Plays(role) })])
	if slices.ContainsFunc(places, func(p fault.Place) bool { return kind.Unfair(p) == "" }) {
		return fmt.Sprintf("a %s call in a turn with %s", role, move.Needs())
	}
	return move.Needs()
}
