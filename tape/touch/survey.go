// Package touch makes sense of what an agent did to the world besides its
// calls: which files are only its own records, and which acts may be effects
// that mishap cannot judge.
package touch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Survey sorts a good run's touches.
type Survey struct {
	// Unseen holds what may be an effect.
	Unseen []Group
	// Programs holds those that tools started.
	Programs []Group
	// Own lists the files that are taken for the agent's state, logs and caches.
	Own []string
	// Changed lists the files that were there before, and now hold the run's writes. It leaves out logs.
	Changed []string
	// Databases lists the variables of those that it used, and Tables what it wrote to there.
	Databases []string
	Tables    []Table
}

// Table returns what is known of one, which may be nothing.
func (s Survey) Table(name string) Table {
	if i := slices.IndexFunc(s.Tables, func(t Table) bool { return t.Name == name }); i >= 0 {
		return s.Tables[i]
	}
	return Table{}
}

// TableOf returns the one that a write is sorted with.
func (s Survey) TableOf(write *event.Request) Table {
	return cmp.Or(s.Table(write.TablePart()), s.Table(write.Table))
}

// Watched reports whether the events would show all that the agent did. They then have its own start.
func Watched(events []event.Event) bool {
	return slices.ContainsFunc(events, func(e event.Event) bool { return e.Touch != nil && e.Touch.Act == event.Run })
}

// Any reports whether there is anything to sort. The programs that start the agent are nothing.
func Any(events []event.Event) bool {
	called := false
	for i := range events {
		called = called || events[i].Request != nil
		if t := events[i].Touch; t != nil && (called || t.Act != event.Run) {
			return true
		}
	}
	return false
}

// Uncarried has the addresses that the agent dialled for something that mishap does not carry.
func Uncarried(events []event.Event) map[string]bool {
	targets := map[string]bool{}
	for i := range events {
		if t := events[i].Touch; t != nil && (t.Act == event.Connect || t.Act == event.Send) {
			targets[t.Target] = true
		}
	}
	return targets
}

// Sort goes through a run's touches. The spans are in the order in which they begin.
func Sort(events []event.Event, toolSpans []Span, tables []Table, rules tape.Rules) Survey {
	s, queues := Survey{Tables: tables}, brokersIn(events)
	for _, f := range changedFiles(events) {
		s.sortFile(f, toolSpans, queues, rules)
	}
	s.sortOthers(events, toolSpans, queues)
	return s
}

func (s *Survey) sortFile(f *file, all spans, queues brokers, rules tape.Rules) {
	isSorted := slices.ContainsFunc(s.Tables, func(t Table) bool { return !t.Unread && standsFor(f.family, t.File) })
	if !f.created && (isSorted || !IsLog(f.name)) {
		s.Changed = append(s.Changed, f.name)
	}
	effects, declared := rules.Table(f.family)
	switch last := f.changes[len(f.changes)-1]; {
	case isSorted && !f.gone:
	case declared && !effects, f.isOwn(all), queues.include(f, all):
		s.Own = append(s.Own, f.name)
	case len(f.extents(all)) == 0 && f.isLateEffect(all):
		s.Unseen = add(s.Unseen, "", event.Touch{Act: last.act, Target: f.name})
	default:
		for _, c := range f.changes {
			span := all.at(c.n)
			if span != nil && span.allSeen() && f.has(event.HoldsConversation) && !f.gone {
				continue // a checkpoint explains that
			}
			for _, tool := range span.suspects() {
				s.Unseen = add(s.Unseen, tool, event.Touch{Act: c.act, Target: f.name})
			}
		}
	}
}

func (s *Survey) sortOthers(events []event.Event, all spans, queues brokers) {
	var outside []event.Touch
	usedByATool := map[string]bool{}
	uncarried := Uncarried(events)
	for i := range events {
		t := events[i].Touch
		if t == nil || queues.explain(t, all.at(events[i].N)) {
			continue
		}
		if t.Act == event.Bypass && uncarried[t.Target] {
			t = &event.Touch{Act: event.Send, Target: t.Target, Variable: t.Variable}
		}
		tools := all.at(events[i].N).suspects()
		switch t.Act {
		case event.UseDatabase:
			s.Databases = append(s.Databases, t.Variable)
		case event.Run:
			for _, tool := range tools {
				s.Programs = add(s.Programs, tool, *t)
			}
		case event.Send, event.Signal:
			for _, tool := range tools {
				s.Unseen = add(s.Unseen, tool, *t)
				usedByATool[t.Target] = true
			}
			outside = append(outside, *t)
		default:
		}
	}
	for _, t := range outside {
		if !usedByATool[t.Target] { // or else this only opens or closes a tool's connection
			s.Unseen = add(s.Unseen, "", t)
		}
	}
}

// Doubts has one for each tool that touched the world unseen.
func (s Survey) Doubts() (doubts []event.Doubt) {
	for _, group := range s.Unseen {
		remedy := "Effects are counted where they go through HTTP or MCP, or to PostgreSQL, SQLite or a text file."
		if slices.ContainsFunc(group.Touches, func(t event.Touch) bool { return t.Act.OnFile() }) {
			remedy += " If the recording lacks the writes to such a file, record it again, on Linux."
		}
		if i := slices.IndexFunc(group.Touches, func(t event.Touch) bool { return t.Act == event.Send }); i >= 0 {
			sent := group.Touches[i]
			remedy += fmt.Sprintf(" Offline that connection is refused, "+
				"unless it leads to a test service that mishap.yaml lists: live: [%q]. A verify command can then answer for it.",
				cmp.Or(sent.Variable, sent.Target))
		}
		doubts = append(doubts, event.Doubt{
			Code: event.CodeUnseenEffect, Subject: group.Subject(),
			Reason: group.String() + ", which mishap cannot judge",
			Remedy: remedy + " " + HowToAccept(group.Subject()),
		})
	}
	for _, table := range s.Tables {
		if table.Effects && table.Uncounted != "" {
			reason := "the database does not say whether " + table.Uncounted + " changed a row"
			if table.Limit != "" {
				reason = table.Uncounted + " wrote " + table.Limit
			}
			doubts = append(doubts, event.Doubt{
				Code: event.CodeUnseenEffect, Subject: table.Uncounted,
				Reason: reason + ", so mishap cannot judge it",
				Remedy: "Have a verify command in mishap.yaml check what it did. " + HowToAccept(table.Uncounted),
			})
		}
	}
	return doubts
}

// HowToAccept gives the line that lets an unseen effect through the gate.
func HowToAccept(subject string) string {
	return fmt.Sprintf("To leave this untested, add to mishap.yaml, under accept: {code: %s, subject: %q, reason: ...}",
		event.CodeUnseenEffect, subject)
}

// A Group is the touches of one tool or, outside any tool call, those on one target.
type Group struct {
	Tool    string
	Touches []event.Touch // one for each of the first few targets
	more    bool
}

// Subject is the name by which the group is accepted.
func (g Group) Subject() string { return cmp.Or(g.Tool, g.Touches[0].Variable, g.Touches[0].Target) }

func (g Group) String() string {
	var acts []string
	for _, t := range g.Touches {
		acts = append(acts, t.String())
	}
	if g.more {
		acts = append(acts, "and more")
	}
	if g.Tool == "" {
		return "outside any tool call, the agent " + strings.Join(acts, ", ")
	}
	return "the tool " + g.Tool + " " + strings.Join(acts, ", ")
}

func add(all []Group, tool string, t event.Touch) []Group {
	const mostFiles = 3
	sameTarget := func(other event.Touch) bool { return other.Target == t.Target }
	i := slices.IndexFunc(all, func(g Group) bool { return g.Tool == tool && (tool != "" || sameTarget(g.Touches[0])) })
	if i < 0 {
		return append(all, Group{Tool: tool, Touches: []event.Touch{t}})
	}
	g := &all[i]
	switch known := slices.IndexFunc(g.Touches, sameTarget); {
	case known >= 0 && g.Touches[known].Act == event.CreateFile:
		g.Touches[known] = t // what went into it says more
	case known >= 0:
	case len(g.Touches) >= mostFiles && t.Act.OnFile():
		g.more = true
	default:
		g.Touches = append(g.Touches, t)
	}
	return all
}
