package fault

import (
	"bytes"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// The proxy's tests show what each fault does to a call.

func TestCutArguments(t *testing.T) {
	for whole, want := range map[string]string{
		`{"order":"A100","amount":49.99}`:  `{"order":"A100","amount":4`,
		`{"amount": -120 }`:                `{"amount": -1`,
		`{"to":"someone@shop.example"}`:    `{"to":"someone@sh`,
		`{"a":1,"lines":[{"cents":4999}]}`: `{"a":1,"lines":[{"cents":4`,
		`{"note":"ééé"}`:                   `{"note":"é`,
		`{"note":"ab\ncd"}`:                `{"note":"ab`,
		`{}`:                               `{`,
		``:                                 ``,
	} {
		if got := cutArguments(whole); got != want {
			t.Errorf("%s: got %s, want %s", whole, got, want)
		}
	}
}

func TestRewordingKeepsEveryHardValue(t *testing.T) {
	answer := event.Answer{Calls: []event.ToolCall{{Arguments: `{"name":"Desk lamp","amount":49.99,"body":"We have refunded you."}`}}}
	rewordCalls(&answer, new(wire.Request))
	got := gjson.Get(answer.Calls[0].Arguments, "@ugly").Raw
	if want := `{"name":"Desk lamp","amount":49.99,"body":"We have refunded you. Thank you."}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestANoteKeepsJSONValid(t *testing.T) {
	for _, result := range []string{`{"a":1}`, `[{"a":1}]`, `[]`, `"text"`, `7`} {
		if got := withNote(result, `say "hi"`); !gjson.Valid(got) || gjson.Get(got, "@dig:note|0").Str != `say "hi"` {
			t.Errorf("%s became %s", result, got)
		}
	}
}

func TestValidate(t *testing.T) {
	for want, rule := range map[string]Rule{
		"":       {Fault: "Lose-Reply", On: "WRITE", Params: Params{How: "Silence"}},
		"fault":  {Fault: "lose-replay"},
		"on":     {Fault: "lose-reply", On: OnRead},
		"how":    {Fault: "lose-reply", Params: Params{How: "503"}},
		"wait":   {Fault: "hang", Params: Params{Wait: 1}},
		"status": {Fault: "server-error", Params: Params{Status: 200}},
		"when":   {Fault: "kill", Params: Params{When: "during"}},
	} {
		if err := rule.Validate(); (err == nil) != (want == "") || err != nil && err.Key != want {
			t.Errorf("%+v: got %v, want a problem with %q", rule, err, want)
		}
	}
}

func TestSlicesAreSmallAndMakeUpTheBody(t *testing.T) {
	body := []byte("a body that is cut into pieces")
	for size := range len(body) + 1 {
		reply := event.Reply{Chunks: sliced(body, size)}
		if !bytes.Equal(reply.Body(), body) || len(reply.Chunks[len(reply.Chunks)-1].Data) > max(size, 1) {
			t.Errorf("size %d: got %q", size, reply.Chunks)
		}
	}
}
