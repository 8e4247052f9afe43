package runner

import (
	"net/http"
	"testing"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// A namedStandIns answers with its task's id.
type namedStandIns string

func (namedStandIns) Observe(*event.Event)  {}
func (namedStandIns) Locate(*upstream.Call) {}
func (w namedStandIns) Serve(*upstream.Call) upstream.Response {
	return upstream.Response{Outcome: event.Outcome{Intent: string(w)}}
}

func TestACallIsNeverGivenToAGuessedTask(t *testing.T) {
	const first, second = "tk0000001", "tk0000002"
	w := new(openTasks)
	h := history.New(new(tape.Header))
	observe := func(e *event.Event) {
		h.Add(e)
		w.observe(h, e)
	}
	for n, id := range []string{first, second} {
		w.add(&openTask{Task: Task{ID: id}, standIns: namedStandIns(id)})
		asked := &event.Answer{Calls: []event.ToolCall{{ID: "call_" + id[8:] + "x"}}}
		observe(&event.Event{N: n + 1, Kind: event.KindRequest, Task: id, Request: &event.Request{Peer: event.Model}})
		observe(&event.Event{Kind: event.KindReply, Task: id, Call: n + 1, Reply: &event.Reply{Answer: asked}})
	}
	for name, c := range map[string]struct {
		request event.Request
		want    string
	}{
		"in the path":      {event.Request{URL: "/orders/" + second}, second},
		"twice":            {event.Request{URL: "/orders/" + first, Body: []byte(first)}, first},
		"by a call's id":   {event.Request{Header: http.Header{"Idempotency-Key": {"call_2x"}}}, second},
		"two tasks":        {event.Request{Body: []byte(first + " " + second + " " + first)}, ""},
		"two tasks' calls": {event.Request{Body: []byte("call_1x call_2x")}, ""},
		"nothing to go by": {event.Request{Body: []byte("tk12")}, ""},
	} {
		if got := w.attribute(&c.request); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if response := w.Serve(&upstream.Call{Request: &event.Request{Class: event.Protocol}}); response.Doubt != nil {
		t.Errorf("a handshake needs no task, but: %+v", response.Doubt)
	}

	w.remove(first)
	if got := w.attribute(new(event.Request)); got != second {
		t.Errorf("with one task open, got %q", got)
	}
	for _, task := range []string{"", first} {
		if response := w.Serve(&upstream.Call{Task: task, Request: &event.Request{Class: event.Write}}); response.Doubt == nil || response.Outcome.Intent != "" {
			t.Errorf("a write for the task %q was served: %+v", task, response)
		}
	}
}

func TestAProcessCanTakeUpAnotherTask(t *testing.T) {
	var o openTasks
	for id, alias := range map[string]string{
		"tk0000001": "A551", "tk0000002": "730000002", "tk0000003": "A553", "tk0000004": "A554",
	} {
		o.add(&openTask{Task: Task{ID: id, Alias: alias}})
	}
	o.remove("tk0000004")
	if got := o.resolve("A553"); got != "tk0000003" {
		t.Errorf("the alias A553 is that of %s", got)
	}
	for body, want := range map[string]string{
		`{}`: "tk0000001", `["tk0000002","tk0000001"]`: "tk0000001", `["tk0000002"]`: "tk0000002", `[730000002]`: "tk0000002",
		`order:\nA553`: "tk0000003", `A5531 BA553 1.730000002`: "tk0000001", `A554`: "tk0000004", `A554 A553`: "tk0000003",
	} {
		if got := o.reassign("tk0000001", &event.Request{Body: []byte(body)}); got != want {
			t.Errorf("%s went to %s, want %s", body, got, want)
		}
	}
}
