package wire

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Readdress has only JSON-RPC to mind, whose clients match an answer by its id.
func (bare) Readdress(request *event.Request, reply *event.Reply) []event.Chunk {
	if request.Operation == "" {
		return reply.Chunks
	}
	asked := idsOf(view(request.Body), "jsonrpc")
	if len(asked) == 0 {
		return reply.Chunks
	}
	if !IsEventStream(reply.Header) {
		if body, changed := withIDs(view(reply.Body()), asked); changed {
			return []event.Chunk{{Data: []byte(body)}}
		}
		return reply.Chunks
	}
	var chunks []event.Chunk
	for e := range mcp.Events(reply.Body()) {
		if data, changed := withIDs(e.Data, asked); changed {
			e.Raw = e.With("data", data)
		}
		chunks = append(chunks, event.Chunk{Data: e.Raw})
	}
	if view((&event.Reply{Chunks: chunks}).Body()) == view(reply.Body()) {
		return reply.Chunks // with their pauses
	}
	return chunks
}

// idsOf finds the id of a message, or those of a batch, in the messages that have one of these members.
// A server may answer a batch in any order, so numbers are sorted, which is how a counter gave them out.
func idsOf(body string, members ...string) (ids []gjson.Result) {
	for _, message := range gjson.Parse(body).Array() {
		has := func(member string) bool { return message.Get(member).Exists() }
		if id := message.Get("id"); id.Exists() && slices.ContainsFunc(members, has) {
			ids = append(ids, id)
		}
	}
	slices.SortStableFunc(ids, func(a, b gjson.Result) int { return cmp.Compare(a.Num, b.Num) })
	return ids
}

// withIDs gives the responses in a body the ids that were asked with, unless they have them.
func withIDs(body string, asked []gjson.Result) (_ string, changed bool) {
	answered := idsOf(body, "result", "error")
	isStale := func(id gjson.Result) bool {
		return !slices.ContainsFunc(asked, func(other gjson.Result) bool { return other.Raw == id.Raw })
	}
	if len(answered) != len(asked) || !slices.ContainsFunc(answered, isStale) {
		return body, false
	}
	for i := range answered {
		answered[i].Str = asked[i].Raw
	}
	// From the back, so that the places of the others stay true.
	slices.SortFunc(answered, func(a, b gjson.Result) int { return b.Index - a.Index })
	for _, id := range answered {
		body = body[:id.Index] + id.Str + body[id.Index+len(id.Raw):]
	}
	return body, true
}
