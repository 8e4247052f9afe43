package touch

import (
	"fmt"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestAFileShowsWhatItHoldsOfARun(t *testing.T) {
	var marks Marks
	for _, e := range []event.Event{
		{Request: &event.Request{
			Peer: event.Model, URL: "https://model.test/v1/chat/completions",
			Body: []byte(`{"model":"m","messages":[{"role":"user","content":"Please refund my \"blue\" mug"}]}`),
		}},
		{Reply: &event.Reply{Answer: &event.Answer{Calls: []event.ToolCall{{ID: "call_77", Name: "refund", Arguments: `{"order":"A100","n":1}`}}}}},
		{Reply: &event.Reply{Answer: &event.Answer{Text: "The money is on its way."}}},
	} {
		marks.Observe(&e)
	}
	for contents, want := range map[string]string{
		`1,B200`:                            "[]",
		`A100,call_77`:                      "[arguments]",
		`{"id":"call_77","args":{}}`:        "[conversation]",
		`["Please refund my \"blue\" mug"]`: "[conversation tools]",
		`The money is on its way.`:          "[answer]",
	} {
		if got := fmt.Sprint(marks.In([]byte(contents))); got != want {
			t.Errorf("%s holds %s, want %s", contents, got, want)
		}
	}
}
