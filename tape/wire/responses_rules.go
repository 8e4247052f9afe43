package wire

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// A citation is an item of a request's input that has an id.
type citation struct {
	id string
	at int
	// byID means that only the server can say what the item holds.
	byID bool
	// followed means that the next item is the model's too.
	followed bool
}

// cite notes the input's next item. Its kind is nil unless it is a call or a result.
func (r *Request) cite(it *item, kind *callKind) {
	if n := len(r.cited); n > 0 && r.cited[n-1].at == r.inputs-1 {
		r.cited[n-1].followed = (it.role == "" || it.role == "assistant") && (kind == nil || it.kind == kind.kind)
	}
	if it.id != "" && (kind == nil || it.kind == kind.kind) {
		unsealed := it.kind == "reasoning" && it.text == "" && it.whole.Get("encrypted_content").Str == ""
		r.cited = append(r.cited, citation{id: it.id, at: r.inputs, byID: unsealed || it.isReference()})
	}
	r.inputs++
}

// An issuedItem is an item of an earlier answer.
type issuedItem struct {
	Message
	stored, thought bool
	reasoning       string // the id of the thought that came right before it
	// reissued means that its id is not its own, as when one recorded answer is played twice.
	reissued bool
}

// checkCitations applies the rules that depend on what the server has said and kept. They pass over
// ids that it never gave. It reports whether the request refers to something that was not kept.
func (t *Threads) checkCitations(r *Request) (lost bool) {
	if lost = t.gone[r.Previous]; lost {
		r.breaks(event.CodeResponseNotStored, r.Previous, 0)
	}
	if len(r.cited) == 0 {
		return lost
	}
	seen := make(map[string]bool, len(r.cited))
	if c := t.conversations[r.conversation]; c != nil {
		for _, held := range c.items {
			seen[held.id] = true
		}
	}
	for _, c := range r.cited {
		switch it, issued := t.items[c.id]; {
		case !issued || it.reissued:
		case seen[c.id]:
			r.breaks(event.CodeItemRepeated, c.id, c.at)
		case !it.stored && c.byID:
			r.breaks(event.CodeItemNotStored, c.id, c.at)
			lost = true
		case !it.stored:
		case it.thought && !c.followed:
			r.breaks(event.CodeReasoningAlone, c.id, c.at)
		case it.reasoning != "" && !seen[it.reasoning] && r.Previous == "":
			r.breaks(event.CodeReasoningLost, c.id, c.at)
		}
		seen[c.id] = true
	}
	return lost
}

// responsesRefusals keeps OpenAI's own words, which clients match on.
var responsesRefusals = map[event.Code]struct {
	status                   int
	parameter, code, message string
}{
	event.CodeResultMissing: {message: "No tool output found for function call %s."},
	event.CodeResultUnasked: {message: "No tool call found for function call output with call_id %s."},
	event.CodeReasoningLost: {message: "Item '%s' was provided without its required 'reasoning' item."},
	event.CodeReasoningAlone: {
		message: "Item '%s' of type 'reasoning' was provided without its required following item.",
	},
	event.CodeItemRepeated: {
		message: "Duplicate item found with id %s. Remove duplicate items from your input and try again.",
	},
	event.CodeResponseNotStored: {
		parameter: "previous_response_id", code: "previous_response_not_found",
		message: "Previous response with id '%s' not found.",
	},
	event.CodeItemNotStored: {
		status: http.StatusNotFound,
		message: "Item with id '%s' not found. Items are not persisted when `store` is set to false. " +
			"Try again with `store` set to true, or remove this item from your input.",
	},
}

func (responses) refuse(_ *Request, flaw event.Flaw) (Response, bool) {
	refusal, refused := responsesRefusals[flaw.Code]
	if !refused {
		return Response{}, false
	}
	return invalidRequest(cmp.Or(refusal.status, http.StatusBadRequest), cmp.Or(refusal.parameter, "input"),
		refusal.code, fmt.Sprintf(refusal.message, flaw.Of)), true
}
