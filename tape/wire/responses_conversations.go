package wire

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A conversation is a list of items that OpenAI keeps, and that both responses and the agent add to.
type conversation struct {
	items    []heldItem
	metadata string
	// whole means that all its items are known. One that began before the tape may have more.
	whole, deleted bool
}

type heldItem struct{ id, json string }

func (t *Threads) conversation(id string) *conversation {
	if t.conversations[id] == nil {
		t.conversations[strings.Clone(id)] = new(conversation)
	}
	return t.conversations[id]
}

// prependConversation reports false if the request answers calls that may lie in a part that is not known.
func (t *Threads) prependConversation(request *Request) bool {
	c := t.conversation(request.conversation)
	var earlier Request
	for _, held := range c.items {
		earlier.addItem(readItem(gjson.Parse(held.json)))
	}
	messages := append(earlier.Messages, request.Messages...)
	if !c.whole && pair(messages).history.Unasked != nil {
		return false
	}
	request.Messages, request.Tools = messages, append(request.Tools, earlier.found...)
	return true
}

// inputItems reads an input, of which a text is one message.
func inputItems(input string) []gjson.Result {
	value := gjson.Parse(input)
	if value.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"role":"user","content":` + value.Raw + `}`)}
	}
	return slices.Collect(elements(value))
}

func (t *Threads) newID(prefix string) string {
	t.ids++
	return prefix + strings.TrimPrefix((&Request{Codec: responses{}}).NewID(AnswerID, t.ids), "resp_")
}

// complete gives items the members that OpenAI adds when it stores them.
func (t *Threads) complete(items []gjson.Result) (held []heldItem) {
	for _, element := range items {
		it := readItem(element)
		id := strings.Clone(it.id)
		if id == "" && it.role != "" {
			id = t.newID("msg_")
		} else if id == "" {
			id = t.newID("item_")
		}
		var w writer
		w.put(`{"id":$,"type":$`, id, cmp.Or(it.kind, "message"))
		if content := element.Get("content"); content.Type == gjson.String {
			w.put(`,"content":$`, textContent(it.role, content.Str))
			w.putMembers(element, "id", "type", "status", "content")
		} else {
			w.putMembers(element, "id", "type", "status")
		}
		if it.kind != "reasoning" {
			w.put(`,"status":$`, cmp.Or(element.Get("status").Str, "completed"))
		}
		held = append(held, heldItem{id, string(w.buffer) + "}"})
	}
	return held
}

func textContent(role, text string) raw {
	var w writer
	if role == "assistant" {
		w.put(`[`+textPart+`]`, text)
	} else {
		w.put(`[{"type":"input_text","text":$}]`, text)
	}
	return raw(w.buffer)
}

func (t *Threads) addItems(c *conversation, items []gjson.Result) {
	c.items = append(c.items, t.complete(items)...)
}

// serveConversation answers a call about a conversation, if it knows enough of that conversation.
func (t *Threads) serveConversation(call storeCall) (Response, bool) {
	c := t.conversation(call.id)
	at := slices.IndexFunc(c.items, func(held heldItem) bool { return held.id == call.item })
	describe := func(id, metadata string) (Response, bool) {
		return jsonReply(`{"id":$,"object":"conversation","created_at":$,"metadata":$}`,
			id, created, compact(cmp.Or(metadata, "{}"))), true
	}
	switch {
	case c.deleted:
		return invalidRequest(http.StatusNotFound, "", "", "Conversation with id '"+call.id+"' not found."), true
	case call.name == createConversation:
		return describe(t.newID("conv_"), call.body.Get("metadata").Raw)
	case call.name == updateConversation:
		return describe(call.id, call.body.Get("metadata").Raw)
	case call.name == deleteConversation:
		return jsonReply(`{"id":$,"object":"conversation.deleted","deleted":true}`, call.id), true
	case call.name == createItems:
		return writeList(t.complete(inputItems(call.body.Get("items").Raw)), false), true
	case call.name == getItem && at >= 0:
		return jsonReply(`$`, raw(c.items[at].json)), true
	case call.name == deleteItem && (at >= 0 || !c.whole):
		return describe(call.id, c.metadata)
	case !c.whole:
		return Response{}, false
	case call.name == getConversation:
		return describe(call.id, c.metadata)
	case call.name == getItems:
		return listItems(c.items, call.query), true
	}
	return invalidRequest(http.StatusNotFound, "", "", "Item with id '"+call.item+"' not found."), true
}

// noteConversation takes in a call about a conversation that succeeded.
func (t *Threads) noteConversation(call storeCall, reply gjson.Result) {
	c := t.conversation(cmp.Or(call.id, reply.Get("id").Str))
	data := slices.Collect(elements(reply.Get("data")))
	switch call.name {
	case createConversation:
		*c = conversation{whole: true}
		t.addItems(c, inputItems(call.body.Get("items").Raw))
		fallthrough
	case getConversation, updateConversation:
		c.metadata = strings.Clone(reply.Get("metadata").Raw)
	case deleteConversation:
		*c = conversation{deleted: true}
	case createItems:
		t.addItems(c, data)
	case deleteItem:
		c.items = slices.DeleteFunc(c.items, func(held heldItem) bool { return held.id == call.item })
	case getItems:
		// A whole list shows what came before the tape, and the ids that a real server gave.
		if !reply.Get("has_more").Bool() && !call.query.Has("after") {
			if call.query.Get("order") != "asc" {
				slices.Reverse(data)
			}
			c.items, c.whole = t.complete(data), true
		}
	}
}

// listItems gives the page that a query asks for: by default the latest 20, the newest first.
func listItems(items []heldItem, query url.Values) Response {
	if query.Get("order") != "asc" {
		items = slices.Clone(items)
		slices.Reverse(items)
	}
	items = items[1+slices.IndexFunc(items, func(held heldItem) bool { return held.id == query.Get("after") }):]
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 {
		limit = 20
	}
	return writeList(items[:min(limit, len(items))], len(items) > limit)
}

func writeList(items []heldItem, more bool) Response {
	var w writer
	w.put(`{"object":"list","data":[`)
	for _, held := range items {
		w.element(`$`, raw(held.json))
	}
	if len(items) == 0 {
		w.send(`],"first_id":null,"last_id":null,"has_more":false}`)
	} else {
		w.send(`],"first_id":$,"last_id":$,"has_more":$}`, items[0].id, items[len(items)-1].id, more)
	}
	return w.response(http.StatusOK, false)
}

func jsonReply(template string, values ...any) Response {
	var w writer
	w.send(template, values...)
	return w.response(http.StatusOK, false)
}
