package conformance

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const said = "Refunding “A100” <now> & \"then\"\nmore 💸."

var refunds = event.Answer{Finish: event.FinishStop, Text: said, Input: 12, Output: 34, Calls: []event.ToolCall{
	{Name: "refund", Arguments: `{}`}, {Name: "refund", Arguments: `{"order":"A100","amount":49.99}`},
}}

// plainAnswers can be given on every wire.
var plainAnswers = map[string]event.Answer{
	"text and calls": refunds,
	"calls":          {Finish: event.FinishStop, Calls: refunds.Calls},
	"text":           {Finish: event.FinishStop, Text: said},
	"empty":          {Finish: event.FinishStop},
	"length":         {Finish: event.FinishLength, Text: said},
	"error event":    {Finish: event.FinishError, Text: said},
	"unfinished":     {Text: said},
}

// answerRows has each answer as the stand-in gives it, and as each fault changes it. Besides the plain
// answers there is one for each file in testdata/answers/WIRE, which holds a reply as a provider sends it.
func answerRows(t *testing.T) (rows []row) {
	for _, f := range forms(t) {
		answers, kinds := maps.Clone(plainAnswers), map[string][]string{}
		if !f.framework {
			for name, body := range recorded(t, f.encoder.Name()) {
				answer, ok := f.encoder.DecodeAnswer(body)
				if !ok {
					t.Fatalf("%s holds no answer", name)
				}
				if f.mode == "chat-stream" && name == "custom.json" {
					continue // neither SDK's stream helper knows of a custom tool in a chat
				}
				answer.Progress = f.language == python // the Node SDK is too old for those events
				answers[name] = *answer
				for _, kind := range gjson.GetBytes(body, "output.#.type").Array() {
					kinds[name] = append(kinds[name], kind.Str)
				}
			}
		}
		served := map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(answers)) {
			answer := withIDs(f.request, answers[name], 1)
			response, err := f.encoder.EncodeAnswer(f.request, answer)
			if err != nil && answer.Finish != event.FinishStop {
				continue // as with a cut answer outside a stream
			} else if err != nil {
				t.Fatalf("%s on %s: %v", name, f.mode, err)
			}
			rows = append(rows, f.row(name, response, f.reads(answer, kinds[name])))
			if !f.framework && answer.Finish == event.FinishStop {
				rows = append(rows, f.faultRows(t, name, response, served)...)
			}
		}
	}
	return rows
}

func recorded(t *testing.T, wireName string) map[string][]byte {
	bodies := map[string][]byte{}
	paths, _ := filepath.Glob("testdata/answers/" + wireName + "/*")
	for _, path := range paths {
		body, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		bodies[filepath.Base(path)] = body
	}
	return bodies
}

// reads checks that the client saw an answer and, if they are given, items of these kinds.
func (f form) reads(answer *event.Answer, kinds []string) func(*testing.T, seen) {
	want, wellFormed := f.expect(answer)
	return func(t *testing.T, got seen) {
		switch {
		case !wellFormed && f.api != chat && f.api != responses:
			// These SDKs parse arguments as they come, and each has its own way to fail at that.
		case got.Invalid:
			t.Errorf("the SDK could not read the reply: %s: %s", got.Error, got.Message)
		case answer.Finish == event.FinishError || answer.Finish == event.Unfinished:
			passed := got.Finish == f.finish(answer) || got.Finish == f.stop
			unnoticed := answer.Finish == event.FinishError && got.Finish == ""
			if got.Error == "" && (passed || unnoticed) {
				t.Errorf("got %+v for an answer that ended as %q", got, answer.Finish)
			}
		case kinds != nil && !slices.Equal(kinds, got.Kinds):
			t.Errorf("got the items %q, want %q; %s", got.Kinds, kinds, got.Message)
		default:
			sees(want)(t, got)
		}
	}
}

// expect says what a client should report of a whole answer, and whether all its arguments are JSON.
func (f form) expect(answer *event.Answer) (want seen, wellFormed bool) {
	want, wellFormed = seen{Text: answer.Text, Finish: f.finish(answer)}, true
	for _, call := range answer.Calls {
		var arguments any
		if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
			arguments, wellFormed = call.Arguments, false
		}
		// Clients list the calls that have a name of their own. The others show in the kinds.
		if kind := gjson.Get(call.Form, "type").Str; kind == "" || strings.HasPrefix(kind, "function") ||
			strings.HasPrefix(kind, "custom") {
			want.Calls = append(want.Calls, seenCall{call.Name, arguments})
		}
	}
	for _, thought := range answer.Reasoning {
		if f.reasons {
			want.Reasoning += thought.Text
		}
	}
	return want, wellFormed
}

// decode reads a reply as the tape does.
func (f form) decode(t *testing.T, response wire.Response) *event.Answer {
	answer, ok := f.encoder.DecodeAnswer(bodyOf(response))
	if !ok {
		t.Fatalf("no answer in %s", bodyOf(response))
	}
	return answer
}
