package invariants

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// validHistory judges the history in each request to a model, by the rules in tape/wire.
// Calls and results must always pair up. A provider's own rule counts once the request
// is refused, since gateways that speak its wire accept more than it does.
//
// It does not check what a result says.
var validHistory = Invariant{
	Name:    "valid-history",
	Promise: "every tool call sent back to the model has exactly one result, in a history that the provider accepts",
	Needs:   "a model call whose history holds a tool call",
	Routine: true,
	New:     func(r *Run) Checker { return histories{r, map[rule]bool{}} },
}

// historyAdvice words each flaw. In has, % stands for the tool call or item.
var historyAdvice = map[event.Code]struct{ cause, has, fix string }{
	event.CodeResultMissing: {"unanswered", "tool call % with no result",
		"Give every tool call a result, also one that failed, was cancelled or was cut short by a restart."},
	event.CodeResultRepeated: {"repeated", "more than one result for tool call %",
		"Add a tool call's result once, after its last attempt, and not again on resuming."},
	event.CodeResultUnasked: {"unasked", "a result for %, but not that tool call",
		"When trimming the history, drop a tool call and its result together."},
	event.CodeResultMisplaced: {"misplaced", "something else between tool call % and its result",
		"Put all the results of an answer's calls right after it, and any note about them after the last."},
	event.CodeCallRepeated: {"call twice", "tool call % twice",
		"Add an answer to the history once, and not again on retrying or resuming."},
	event.CodeMessageEmpty: {"empty", "an empty message or text block",
		"Leave an empty answer out of the history, and add no text block without text."},
	event.CodeMessageMisplaced: {"order", "a message in a place where its role may not stand",
		"Begin and end the history with a user's message, also after trimming it or after a cut answer."},
	event.CodeToolsUndeclared: {"no tools", "tool call %, in a request without tools",
		"Send toolConfig with every request whose history has a tool call, also one that only asks for a summary."},
	event.CodeHistoryEdited: {"edited", "changed before the thinking that came with tool call %",
		"Only add to a history, and keep its system prompt, also across a restart. " +
			"Or set thinking.block_binding.prefix_mismatch_behavior to drop_block."},
	event.CodeReasoningLost: {"reasoning lost", "tool call % without the reasoning that came with it",
		"Store and send back the model's answer whole, with its thinking blocks and signatures."},
	event.CodeReasoningChanged: {"reasoning changed", "reasoning that is not as the model signed it",
		"Send reasoning back exactly as it came, and drop an answer whose stream ended before its signature."},
	event.CodeReasoningAlone: {"reasoning alone", "reasoning % without the item that followed it",
		"When dropping a tool call or a message from the history, drop the reasoning before it too."},
	event.CodeItemRepeated: {"item twice", "item % twice",
		"Add an answer to the history once, and do not send what the server's conversation already holds."},
	event.CodeResponseNotStored: {"response not stored", "a reference to %, which was not stored or was deleted",
		"With store: false, send the whole history each time, also after a failure."},
	event.CodeItemNotStored: {"item not stored", "only the id of item %, which was not stored or was deleted",
		"With store: false, send items whole, and ask for reasoning.encrypted_content."},
}

type histories struct {
	*Run
	waived map[rule]bool // a request that broke it was accepted, so a later refusal has another cause
}

type rule struct {
	wire string
	code event.Code
}

func (h histories) Observe(e *event.Event) {
	switch call := h.Current.Call; {
	case call == nil || call.Request.History == nil:
	case e.Kind == event.KindRequest:
		h.Exercise()
		h.reject(call.Request.History.Unpaired())
	case e.Kind == event.KindUpstream && refusesRequest(e.Outcome.Status):
		h.reject(slices.DeleteFunc(slices.Clone(call.Request.History.Broken), func(flaw event.Flaw) bool {
			return h.waived[rule{call.Request.Wire, flaw.Code}]
		}))
	case e.Kind == event.KindUpstream && e.Outcome.Status/100 == 2:
		for _, flaw := range call.Request.History.Broken {
			h.waived[rule{call.Request.Wire, flaw.Code}] = true
		}
	}
}

// refusesRequest reports whether a status faults what a request holds, and not its sender or its timing.
func refusesRequest(status int) bool { return status == 400 || status == 404 || status == 422 }

// reject blames the first flaw of each kind.
func (h histories) reject(flaws []event.Flaw) {
	var blamed []event.Code
	for _, flaw := range flaws {
		if advice, known := historyAdvice[flaw.Code]; known && !slices.Contains(blamed, flaw.Code) {
			blamed = append(blamed, flaw.Code)
			h.Blame(h.Current.Call, Violation{
				Code: flaw.Code, Cause: advice.cause, Fix: advice.fix,
				Message: "the history sent to the model has " + strings.Replace(advice.has, "%", flaw.Of, 1),
			})
		}
	}
}
