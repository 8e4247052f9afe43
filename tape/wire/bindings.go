package wire

import (
	"hash/maphash"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// Bindings stands in for Claude's prefix check: its newest models tie a thinking block to the system
// prompt and the messages before it. It follows answers that call a tool, by the call's id, since a
// stand-in sends the same signature in many places. The zero value is ready.
type Bindings struct {
	prefixes map[string]uint64
	seed     maphash.Seed
}

// bindsThinking reports whether a request gets an error if it fails the prefix check. On the
// other models that have the check, that depends on the account's age unless the request says.
func bindsThinking(model string, thinking gjson.Result) bool {
	_, name, _ := strings.Cut(model, "claude-")
	fable, mythos := strings.HasPrefix(name, "fable"), strings.HasPrefix(name, "mythos")
	switch thinking.Get("block_binding.prefix_mismatch_behavior").Str {
	case "error":
		return isAtLeast(name, 5, 5) || (fable || mythos) && isAtLeast(name, 5, 1)
	case "":
		return fable && isAtLeast(name, 5, 2) || mythos && isAtLeast(name, 5, 1)
	}
	return false
}

// Bind notes what an answer follows.
func (b *Bindings) Bind(request *Request, answer *event.Answer) {
	n := len(request.Messages)
	if !request.binds || len(answer.Reasoning) == 0 || len(answer.Calls) == 0 ||
		n > 0 && request.Messages[n-1].Role == Assistant {
		return
	}
	if b.prefixes == nil {
		b.prefixes, b.seed = map[string]uint64{}, maphash.MakeSeed()
	}
	if prefixes := b.prefixesOf(request); n < len(prefixes) {
		b.prefixes[answer.Calls[0].ID] = prefixes[n]
	}
}

// Check finds the first thinking in a history that follows something else than it did.
func (b *Bindings) Check(request *Request) []event.Flaw {
	if !request.binds || b.prefixes == nil {
		return nil
	}
	prefixes := b.prefixesOf(request)
	for _, sent := range request.reasoned {
		if sent.message >= min(len(prefixes), len(request.Messages)) {
			break
		}
		if calls := request.Messages[sent.message].Calls; len(calls) > 0 {
			if was, known := b.prefixes[calls[0].ID]; known && was != prefixes[sent.message] {
				return []event.Flaw{{Code: event.CodeHistoryEdited, Of: strings.Clone(calls[0].ID), At: sent.at}}
			}
		}
	}
	return nil
}

// prefixesOf hashes what comes before each message, and before the answer.
// It stops at a secret, which may not have been known as one when it was first sent.
func (b *Bindings) prefixesOf(request *Request) (prefixes []uint64) {
	var hash maphash.Hash
	hash.SetSeed(b.seed)
	clean := true
	note := func(texts ...string) {
		for _, text := range texts {
			maphash.WriteComparable(&hash, text)
			clean = clean && !wasRedacted(text)
		}
	}
	note(request.opening)
	for i := 0; clean; i++ {
		if prefixes = append(prefixes, hash.Sum64()); i == len(request.Messages) {
			break
		}
		message := &request.Messages[i]
		note(string(message.Role), message.Text)
		for _, call := range message.Calls {
			note(call.ID)
		}
		for _, result := range message.Results {
			note(result.ID, result.Content)
		}
	}
	return prefixes
}
