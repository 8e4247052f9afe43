package importer

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestOnlyTheFirstChoiceOfATraceCounts(t *testing.T) {
	pay := func(n string) string {
		return `{"role":"assistant","finish_reason":"tool_call",` +
			`"parts":[{"type":"tool_call","id":"c","name":"pay","arguments":{"n":` + n + `}}]}`
	}
	say := func(text, finish string) string {
		return `{"role":"assistant","finish_reason":"` + finish + `","parts":[{"type":"text","content":"` + text + `"}]}`
	}
	const chat, two = "gen_ai.operation.name chat\n", "gen_ai.request.choice.count 2\n"
	const reasons = `gen_ai.response.finish_reasons ["stop","length"]` + "\n"
	output := func(a, b string) string { return "gen_ai.output.messages [" + a + "," + b + "]" }
	events := `"events":[` + happened("gen_ai.choice", "message yes") + "," +
		happened("gen_ai.choice", "message no") + `],`
	for name, tc := range map[string]struct{ trace, want string }{
		"counted":            {lone(chat + two + output(pay("1"), pay("2"))), `{"n":1} stop`},
		"the same call":      {lone(chat + output(pay("1"), pay("1"))), `{"n":1} stop`},
		"the same text":      {lone(chat + output(say("yes", "stop"), say("yes", "stop"))), "yes stop"},
		"a later one is cut": {lone(chat + two + reasons + output(say("yes", "stop"), say("no", "length"))), "yes stop"},
		"the first is cut":   {lone(chat + two + output(say("yes", "length"), say("no", "stop"))), "yes length"},
		"as events":          {export(spanAt(1, "t", events, chat+reasons)), "yes stop"},
		"counted by OpenInference": {lone(`openinference.span.kind LLM
			llm.invocation_parameters {"n":2}
			llm.output_messages.0.message.content yes
			llm.output_messages.1.message.content no`), "yes stop"},
		"parts: two calls":       {lone(chat + output(pay("1"), pay("2"))), `{"n":1} {"n":2} stop`},
		"parts: text and a call": {lone(chat + output(say("yes", "stop"), pay("1"))), `yes {"n":1} stop`},
		"parts: the last is cut": {lone(chat + reasons + output(say("a", ""), say("b", ""))), "ab length"},
	} {
		answer := event.Exchanges(load(t, tc.trace).Events)[0].Reply.Answer
		got := answer.Text
		for _, call := range answer.Calls {
			got += " " + call.Arguments
		}
		if got = strings.TrimSpace(got + " " + string(answer.Finish)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
