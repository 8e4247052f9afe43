package wire

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A storedResponse is what OpenAI needs to hand a response out again.
type storedResponse struct {
	request *Request      // without its messages and tools
	answer  *event.Answer // with no finish if it was cancelled
}

// rememberResponse notes the items of an answer, and returns the response if it is to be stored.
func (t *Threads) rememberResponse(request *Request, answer *event.Answer) *storedResponse {
	delete(t.jobs, answer.ID)
	if request.stored {
		answer = detachAnswer(answer)
		delete(t.gone, answer.ID)
	} else if answer.ID != "" {
		t.gone[strings.Clone(answer.ID)] = true
	}
	parts := layOut(answer, answer.Items)
	t.rememberItems(answer, parts, request.stored)
	if request.conversation != "" && !isCut(answer) {
		c := t.conversation(request.conversation)
		t.addItems(c, inputItems(request.input))
		for _, p := range parts {
			var w writer
			w.putPart(p, answer.Text, "completed")
			c.items = append(c.items, heldItem{strings.Clone(p.ID), string(w.buffer)})
		}
	}
	return &storedResponse{request.bare(), answer}
}

func (t *Threads) rememberItems(answer *event.Answer, parts []part, stored bool) {
	items, text, reasoning := answer.Items, answer.Text, ""
	if items == nil {
		items = itemsOf(parts)
	}
	for _, named := range items {
		_, known := t.items[named.ID]
		it := issuedItem{stored: stored, thought: named.Thought, reissued: known}
		if stored {
			if it.reasoning, reasoning = reasoning, ""; named.Thought {
				it.reasoning, reasoning = "", named.ID
			} else if named.Text {
				it.Text, text = text, "" // several items may share the text
			}
			for i, call := range answer.Calls {
				if named.Call != "" && named.Call == call.ID {
					it.Calls = answer.Calls[i : i+1]
				}
			}
		}
		t.items[strings.Clone(named.ID)] = it
	}
}

// bare copies what a response object says of its request.
func (r *Request) bare() *Request {
	return &Request{
		Codec: r.Codec, Model: strings.Clone(r.Model), Background: r.Background,
		Previous: strings.Clone(r.Previous), conversation: strings.Clone(r.conversation),
	}
}

// detachAnswer copies an answer, whose strings would keep a whole body alive.
func detachAnswer(answer *event.Answer) *event.Answer {
	kept := event.Answer{
		ID: strings.Clone(answer.ID), Finish: answer.Finish, Input: answer.Input, Output: answer.Output,
		Progress: answer.Progress, Text: strings.Clone(answer.Text), Calls: detach(Message{Calls: answer.Calls}).Calls,
	}
	for _, thought := range answer.Reasoning {
		thought.ID, thought.Text = strings.Clone(thought.ID), strings.Clone(thought.Text)
		thought.Signature = strings.Clone(thought.Signature)
		kept.Reasoning = append(kept.Reasoning, thought)
	}
	for _, hosted := range answer.Hosted {
		kept.Hosted = append(kept.Hosted, event.Hosted{Item: strings.Clone(hosted.Item), After: hosted.After})
	}
	for _, named := range answer.Items {
		named.ID, named.Call = strings.Clone(named.ID), strings.Clone(named.Call)
		kept.Items = append(kept.Items, named)
	}
	return &kept
}

// serveResponse answers a call about a response, if it knows that response.
func (t *Threads) serveResponse(call storeCall) (Response, bool) {
	held, job := t.ends[call.id], t.jobs[call.id]
	stored := held.response
	switch {
	case t.gone[call.id]:
		return invalidRequest(http.StatusNotFound, "", "", "Response with id '"+call.id+"' not found."), true
	case job != nil:
		stored = &storedResponse{job, &event.Answer{ID: call.id}}
	case stored == nil:
		return Response{}, false
	}
	switch call.name {
	case deleteResponse:
		return jsonReply(`{"id":$,"object":"response.deleted","deleted":true}`, call.id), true
	case listInput:
		if job != nil {
			return listItems(itemsOfMessages(call.id, job.Messages), call.query), true
		}
		return listItems(itemsOfMessages(call.id, held.last.parent.history(0)), call.query), true
	case cancelResponse:
		if !stored.request.Background {
			return invalidRequest(http.StatusBadRequest, "", "", "Cannot cancel a synchronous response."), true
		}
	}
	request := stored.request.fetching(call.query)
	if request.Stream && !request.Background {
		return invalidRequest(http.StatusBadRequest, "stream", "",
			"This response cannot be streamed because it was not created with background=true."), true
	}
	if request.Stream {
		response, err := responses{}.EncodeAnswer(request, stored.answer)
		return response, err == nil
	}
	w := newResponsesWriter(request, stored.answer)
	w.lastIsWhole = stored.answer.Finish == event.FinishStop
	if stored.answer.Finish == event.Unfinished && request.Background {
		return w.document("cancelled"), true
	}
	return w.document(w.status()), true
}

// noteResponse takes in a call about a response that succeeded.
func (t *Threads) noteResponse(call storeCall, reply gjson.Result) {
	id := strings.Clone(call.id)
	switch job := t.jobs[id]; {
	case call.name == deleteResponse:
		delete(t.ends, id)
		delete(t.jobs, id)
		t.gone[id] = true
	case call.name == cancelResponse && job != nil && reply.Get("status").Str == "cancelled":
		delete(t.jobs, id)
		answer := &event.Answer{ID: id}
		held := t.after(job, answer)
		held.response = &storedResponse{job.bare(), answer}
		t.ends[id] = held
	}
}

// fetching copies a request, to be answered in the form that the query of a GET asks for.
func (r *Request) fetching(query url.Values) *Request {
	fetch := *r
	fetch.Stream, fetch.skip = query.Get("stream") == "true", 0
	if after, err := strconv.Atoi(query.Get("starting_after")); err == nil {
		fetch.skip = max(after+1, 0)
	}
	return &fetch
}

// itemsOfMessages writes a history as the input of a response. It has the text, the calls and the results.
func itemsOfMessages(response string, messages []Message) (items []heldItem) {
	var w writer
	next := func(prefix string) string {
		return prefix + strings.TrimPrefix(response, "resp_") + "i" + strconv.Itoa(len(items))
	}
	keep := func(id string) { items, w.buffer = append(items, heldItem{id, string(w.buffer)}), nil }
	kinds := map[string]*callKind{}
	for _, message := range messages {
		for _, result := range message.Results {
			// The results of built-in tools have shapes that a message does not keep.
			if kind, id := cmp.Or(kinds[result.ID], functionCall), next("fco_"); kind.events != "" {
				w.put(`{"id":$,"type":$,"status":"completed","call_id":$,"output":$}`,
					id, kind.result, result.ID, result.Content)
				keep(id)
			}
		}
		if id := next("msg_"); message.Text != "" {
			w.put(`{"id":$,"type":"message","status":"completed","role":$,"content":$}`,
				id, string(message.Role), textContent(string(message.Role), message.Text))
			keep(id)
		}
		for i := range message.Calls {
			call := &message.Calls[i]
			kinds[call.ID], _ = kindOf(call)
			w.putCall(callItemID(call), call, "completed")
			keep(callItemID(call))
		}
	}
	return items
}
