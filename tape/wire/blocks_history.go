package wire

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// blockRules finds what a history of blocks breaks, as it is read. These are Claude's rules, on any
// platform, and those of Bedrock's Converse API. Messages of one role in a row count as one.
type blockRules struct {
	request    *Request
	thinking   gjson.Result // its settings
	compacted  bool         // the provider has summed up an earlier part
	configured bool         // Converse has its toolConfig

	at           int  // the message that is being read
	role, before Role // its role, and that of the one before
	said, blank  bool // it has a block that is not white space, and one of empty text
	hosted       bool // it has a block that is no text, call, result or thought

	answered    int      // where the model's last answer begins, or -1
	message     int      // and its place in the request's Messages
	calls       []string // that answer's
	interrupted bool     // something that is no result has followed it
	thoughts    []event.Thought

	// The model's turn runs from the user's last own message.
	inTurn     bool
	opener     int  // the answer that begins it
	thinks     bool // that answer begins with thinking
	openerCall string

	found []event.Flaw
}

func (b *blockRules) note(rule event.Code, of string, at int) {
	b.found = append(b.found, event.Flaw{Code: rule, Of: of, At: at})
}

func (b *blockRules) open(role Role) {
	b.before, b.role = b.role, role
	b.said, b.blank, b.hosted = false, false, false
	if role == Assistant && b.before != Assistant {
		b.keepThoughts()
		b.answered, b.message, b.calls, b.interrupted = b.at, len(b.request.Messages), b.calls[:0], false
	}
}

func (b *blockRules) block(block *block) {
	if block.kind == textBlock {
		b.blank = b.blank || block.text == ""
		b.said = b.said || strings.TrimSpace(block.text) != ""
	} else {
		b.said = true
	}
	switch {
	case b.role == Assistant:
		b.answerBlock(block)
	case block.kind == resultBlock:
		id := block.call.ID
		if own := slices.Contains(b.calls, id); own && b.interrupted || !own && b.request.awaits(id) {
			b.note(event.CodeResultMisplaced, id, b.answered)
		}
	case block.kind != "": // Converse's cache points may stand anywhere
		b.interrupted, b.inTurn = true, b.inTurn && b.role != User
	}
}

func (b *blockRules) answerBlock(block *block) {
	if !b.inTurn {
		b.inTurn, b.opener, b.openerCall = true, b.answered, ""
		b.thinks = block.kind == thinkingBlock || block.kind == "compaction"
	}
	switch block.kind {
	case textBlock:
	case thinkingBlock:
		if b.thoughts = append(b.thoughts, block.thought); block.thought.Signature == "" {
			b.note(event.CodeReasoningChanged, "", b.at)
		}
	case callBlock:
		if b.calls = append(b.calls, block.call.ID); b.opener == b.answered && b.openerCall == "" {
			b.openerCall = block.call.ID
		}
	default:
		b.hosted, b.compacted = true, b.compacted || block.kind == "compaction"
	}
}

func (b *blockRules) close() {
	if b.role != "system" && (b.blank || !b.said) {
		b.note(event.CodeMessageEmpty, "", b.at)
	}
	b.at++
}

func (b *blockRules) keepThoughts() {
	if b.thoughts != nil {
		kept := reasoned{at: b.answered, message: b.message, thoughts: b.thoughts}
		b.request.reasoned, b.thoughts = append(b.request.reasoned, kept), nil
	}
}

// finish applies the rules that need the whole request, and keeps those flaws that its model minds.
func (b *blockRules) finish() {
	r := b.request
	if b.thoughts != nil {
		b.keepThoughts()
		r.reasoned[len(r.reasoned)-1].whole = true
	}
	if b.role == Assistant && !b.said { // the model may be handed an empty start for its answer
		b.found = slices.DeleteFunc(b.found, func(flaw event.Flaw) bool { return flaw.At == b.at-1 })
	}
	// A paused answer goes back as the last message, with its hosted tools' work.
	if b.role == Assistant && b.said && !b.hosted && len(b.calls) == 0 && refusesPrefill(r.Model) {
		b.note(event.CodeMessageMisplaced, "", b.at-1)
	}
	r.binds = !r.stored && !b.compacted && bindsThinking(r.Model, b.thinking)
	if b.thinking.Get("type").Str == "enabled" && b.inTurn && !b.thinks && b.openerCall != "" && r.Previous == "" {
		b.note(event.CodeReasoningLost, b.openerCall, b.opener)
	}
	if id := r.repeatedCall(); id != "" {
		b.note(event.CodeCallRepeated, id, 0)
	}
	claude := r.Codec == (anthropic{}) || r.dialect == claudeBody || strings.Contains(r.Model, "claude")
	for _, flaw := range b.found {
		if claude || flaw.Code == event.CodeMessageEmpty {
			r.breaks(flaw.Code, flaw.Of, flaw.At)
		}
	}
	if r.Codec == (bedrock{}) && r.dialect == converseBody {
		b.finishConverse(claude)
	}
}

func (b *blockRules) finishConverse(claude bool) {
	r := b.request
	// Behind an ARN there may be Claude, which lets the model speak first.
	if len(r.Messages) > 0 && r.Messages[0].Role == Assistant && !claude && !strings.HasPrefix(r.Model, "arn:") {
		r.breaks(event.CodeMessageMisplaced, "", 0)
	}
	if i := slices.IndexFunc(r.Messages, func(m Message) bool { return len(m.Calls) > 0 }); i >= 0 && !b.configured {
		r.breaks(event.CodeToolsUndeclared, r.Messages[i].Calls[0].ID, i)
	}
}

// refusesPrefill reports whether a model is Claude 4.6 or later, which take no start for their answer.
func refusesPrefill(model string) bool {
	_, name, isClaude := strings.Cut(model, "claude-")
	return isClaude && (strings.HasPrefix(name, "mythos") || isAtLeast(name, 4, 6))
}

// awaits reports whether the messages so far have a tool call with this id, and no result for it.
func (r *Request) awaits(id string) bool {
	for _, message := range slices.Backward(r.Messages) {
		if slices.ContainsFunc(message.Results, func(result ToolResult) bool { return result.ID == id }) {
			return false
		}
		if slices.ContainsFunc(message.Calls, func(call event.ToolCall) bool { return call.ID == id }) {
			return true
		}
	}
	return false
}

// repeatedCall returns an id that two tool calls have, or "".
func (r *Request) repeatedCall() string {
	ids := make([]string, 0, 32)
	for _, message := range r.Messages {
		for _, call := range message.Calls {
			ids = append(ids, call.ID)
		}
	}
	slices.Sort(ids)
	for i := 1; i < len(ids); i++ {
		if ids[i] != "" && ids[i] == ids[i-1] {
			return ids[i]
		}
	}
	return ""
}
