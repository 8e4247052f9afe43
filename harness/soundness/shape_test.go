package soundness

import (
	"fmt"

	"pgregory.net/rapid"
)

// A shape is all that sets one generated agent and its world apart from another.
type shape struct {
	Turns    [][]round
	IDs      string // of orders and of what the shop makes: numeric, uuid or prefixed
	Encoding string // of a write's arguments: json, form or query
	KeyField bool   // the key is an argument, not a header
	Stream   bool
	// Backwards is the order in which parallel calls happened to run when recorded.
	Backwards bool

	Classifies   bool   // in a side call before the work
	Titles       string // in another: "", beside or after
	Receipts     bool   // it posts a notice after each refund
	Apologies    string // it posts one after each failure: "", keyed or unkeyed
	Apology      string // its words, for a case's number, an order and a tool
	Detailed     bool   // a notice has the order in a field, and a receipt the refund's id
	Pages, Polls int

	Memory memory
	Agrees []string // what the user says after the first turn, if that names no order
	GoesOn bool     // it takes the next turn after one that failed

	// What it does when the model fails or says nothing.
	FallsBack, Compacts, Nudges bool
	// Reworded means that its prompts and receipts have been edited since the recording.
	Reworded bool
}

// A round is the tool calls of one answer.
type round []job

// A job is a tool call that the task needs.
type job struct {
	Tool  string
	Order int
}

var (
	writeTools = []string{"refund", "email", "export"}
	allTools   = append([]string{"lookup", "history"}, writeTools...)
)

var shapes = rapid.Custom(func(t *rapid.T) shape {
	flag := func(label string) bool { return rapid.Bool().Draw(t, label) }
	oneOf := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
	s := shape{
		IDs: oneOf("ids", "prefixed", "numeric", "uuid"), Encoding: oneOf("encoding", "json", "form", "query"),
		KeyField: flag("key field"), Stream: flag("stream"), Backwards: flag("backwards"),
		Classifies: flag("classifies"), Titles: oneOf("titles", "", "beside", "after"), Receipts: flag("receipts"),
		Apologies: oneOf("apologies", "", "keyed", "unkeyed"), Detailed: flag("detailed"),
		Apology: oneOf("apology", "Case %d: we owe order %s its %s", "Sorry (%d), order %s failed at the %s",
			"Case %d: order %s has not been refunded in full, or had its %s"),
		Pages: rapid.IntRange(1, 3).Draw(t, "pages"), Polls: rapid.IntRange(1, 3).Draw(t, "polls"),
		FallsBack: flag("falls back"), Compacts: flag("compacts"), Nudges: flag("nudges"), Reworded: flag("reworded"),
		Memory: memories.Draw(t, "memory"), GoesOn: flag("goes on"),
		Agrees: rapid.SampledFrom([][]string{nil, {"yes", "go ahead"}, {"yes", "yes"}}).Draw(t, "agrees"),
	}
	taken := map[job]bool{}
	for turn := range rapid.IntRange(1, 3).Draw(t, "turns") {
		var rounds []round
		for range rapid.IntRange(1, 2).Draw(t, "rounds") {
			var calls round
			for range rapid.IntRange(1, 3).Draw(t, "parallel calls") {
				j := job{oneOf("tool", allTools...), 2*turn + rapid.IntRange(0, 1).Draw(t, "order")}
				if len(taken) == 0 {
					j.Tool = "refund" // so that every agent has a write to get wrong
				}
				if !taken[j] {
					taken[j] = true
					calls = append(calls, j)
				}
			}
			if len(calls) > 0 {
				rounds = append(rounds, calls)
			}
		}
		s.Turns = append(s.Turns, rounds)
	}
	return s
})

// id is the nth id of a kind, as a JSON value.
func (s *shape) id(kind string, n int) any {
	switch s.IDs {
	case "numeric":
		return 1000*int(kind[0]) + n
	case "uuid":
		return fmt.Sprintf("3f2b8c%02x-1111-4a5b-9c7d-%012x", kind[0], 0xa1b2c3d4e500+n)
	}
	return fmt.Sprintf("%s_%d", kind[:3], 7000+n)
}

func (s *shape) order(n int) string { return fmt.Sprint(s.id("order", n)) }
