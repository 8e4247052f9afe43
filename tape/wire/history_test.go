package wire_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// talk reads messages from "a:f b:f | =a: =:f": calls, then results, each as id:name.
func talk(script string) *wire.Request {
	var request wire.Request
	for turn := range strings.SplitSeq(script, "|") {
		var message wire.Message
		for word := range strings.FieldsSeq(turn) {
			word, result := strings.CutPrefix(word, "=")
			if id, name, _ := strings.Cut(word, ":"); result {
				message.Results = append(message.Results, wire.ToolResult{ID: id, Name: name})
			} else {
				message.Calls = append(message.Calls, event.ToolCall{ID: id, Name: name})
			}
		}
		request.Messages = append(request.Messages, message)
	}
	return &request
}

func TestHistory(t *testing.T) {
	for script, want := range map[string]*event.History{
		"":                       nil,
		"a:f b:f | =b: =a:":      {Calls: 2},
		"0:f | =0: | 0:g | =0:":  {Calls: 2},
		"0:f 0:g | =0: =0:":      {Calls: 2},
		":f :g :f | =:f =:f =:g": {Calls: 3},
		"a:f b:f | =:f =:f":      {Calls: 2},
		":f | =x:f":              {Calls: 1},
		":f | =:":                {Calls: 1},
		"a:f b:f | =a:":          {Calls: 2, Unanswered: []string{"b"}},
		"0:f | 0:f | =0:":        {Calls: 2, Unanswered: []string{"0"}},
		":f :f | =:f":            {Calls: 2, Unanswered: []string{"f"}},
		"a:f | =a: =a: =a:":      {Calls: 1, Repeated: []string{"a"}},
		"a:f | =b:f":             {Calls: 1, Unanswered: []string{"a"}, Unasked: []string{"b"}},
		"=a:":                    {Unasked: []string{"a"}},
	} {
		t.Run(script, func(t *testing.T) { equal(t, want, talk(script).History()) })
	}
}

func TestThreads(t *testing.T) {
	const result = `{"type":"function_call_output","call_id":"call_a","output":"ok"}`
	const recorded = `{"id":"resp_1","output":[{"type":"reasoning","id":"rs_x"},
		{"type":"message","id":"msg_x","content":[{"text":"On it."}]},
		{"type":"function_call","id":"fc_x","call_id":"call_a","name":"f","arguments":"{}"}]}`
	want := []wire.Message{
		{Role: wire.User, Text: "Go."},
		{Role: wire.Assistant, Text: "On it.", Calls: []event.ToolCall{{ID: "call_a", Name: "f", Arguments: "{}"}}},
		{Role: wire.User, Results: []wire.ToolResult{{ID: "call_a", Content: "ok"}}},
	}
	for name, rest := range map[string]string{
		"previous":       `"previous_response_id":"resp_1","input":[`,
		"conversation":   `"conversation":{"id":"conv_1"},"input":[`,
		"recorded items": `"input":[{"role":"user","content":"Go."},{"type":"item_reference","id":"rs_x"},{"id":"msg_x"},{"id":"fc_x"},`,
		"derived items":  `"input":[{"role":"user","content":"Go."},{"id":"msg_1"},{"id":"fc_a"},`,
	} {
		for _, store := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " stored ", store), func(t *testing.T) {
				var threads wire.Threads
				first := recognize(t, "/responses", fmt.Sprintf(`{"model":"m","input":"Go.","conversation":"conv_1","store":%v}`, store))
				answer, _ := first.Codec.DecodeAnswer([]byte(recorded))
				if name == "derived items" {
					answer.Items, answer.Reasoning = nil, nil
				}
				threads.Remember(first, answer)
				next := recognize(t, "/responses", `{"model":"m",`+rest+result+`]}`)
				equal(t, true, threads.Resolve(next))
				equal(t, true, threads.Resolve(next))
				if store || name == "conversation" {
					equal(t, want, next.Messages)
					equal(t, &event.History{Calls: 1}, next.History())
				} else {
					equal(t, true, strings.HasSuffix(string(next.History().Flaws()[0].Code), "-not-stored"))
					equal(t, nil, next.History().Unpaired())
				}
			})
		}
	}
}

func TestAnthropicThreadKeepsItsSetup(t *testing.T) {
	var threads wire.Threads
	request := recognize(t, "/messages", `{"model":"m","thread":{"type":"create"},`+anthropicBody)
	system, tools := request.System, request.Tools
	for turn := 1; turn <= 3; turn++ {
		id := fmt.Sprint("msg_", turn)
		threads.Remember(request, &event.Answer{ID: id, Finish: event.FinishStop, Text: id})
		request = recognize(t, "/messages", `{"model":"m","thread":{"type":"continue","previous_message_id":"`+id+`"},"messages":[{"role":"user","content":"More."}]}`)
		equal(t, true, threads.Resolve(request))
		equal(t, 3+2*turn, len(request.Messages))
		equal(t, system, request.System)
		equal(t, tools, request.Tools)
	}
}

func TestThreadsHoldAResentHistoryOnce(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const turns = 100
	message := `{"role":"user","content":"` + strings.Repeat("x", 4000) + `"}`
	var threads wire.Threads
	before := heap()
	for turn := range turns {
		input := strings.Repeat(message+`,{"role":"assistant","content":"ok"},`, turn) + message
		threads.Remember(recognize(t, "/responses", `{"model":"m","input":[`+input+`]}`), &event.Answer{ID: fmt.Sprint(turn), Text: "ok"})
	}
	if grown := heap() - before; grown > 4*turns*len(message) {
		t.Errorf("%d turns of %d bytes hold %d bytes", turns, len(message), grown)
	}
	runtime.KeepAlive(&threads)
}
