package standins

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func copiesOf(t *testing.T, id, request string) *PerTask {
	t.Helper()
	recording := []event.Event{{Kind: event.KindRequest, Request: &event.Request{Body: []byte(request)}}}
	copies, err := (&Set{Header: tape.Header{Recording: recording}}).PerTask(id)
	if err != nil {
		t.Fatal(err)
	}
	return copies
}

func TestACopyGetsNoIDThatTheRecordingHas(t *testing.T) {
	task := runner.Task{ID: "tk0000001"}
	usual := copiesOf(t, "A100", "A100").aliasOf(task)
	if got := copiesOf(t, "A100", "A100 and "+usual).aliasOf(task); got == usual {
		t.Errorf("the copy is %s, like another order", got)
	}
}

func TestAnIDIsRenamedWhereverAStreamCutsIt(t *testing.T) {
	copies := copiesOf(t, "ORD-48213", "ORD-48213")
	for _, shape := range []string{
		`data: {"choices":[{"index":0,"delta":{"content":"%s"}}]}` + "\n\n",
		`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"%s"}}]}}]}` + "\n\n",
		"event: content_block_delta\r\n" + `data: {"index":0,"delta":{"thinking":"%s"}}` + "\r\n\r\n",
		`{"row":{"tokens":["%s"]}}` + "\n", `data: "%s"` + "\n\n", "data: %s\n\n",
	} {
		stream := func(pieces string) (body string) {
			for piece := range strings.SplitSeq(pieces, "|") {
				body += fmt.Sprintf(shape, piece)
			}
			return body
		}
		recorded := stream(`é\nORD|-48|213, ORD-48213, ORD-4821|34.`)
		for alias, want := range map[string]string{
			"ORD-93214": `é\nORD|-93|214, ORD-93214, ORD-4821|34.`, "ORD-9321400": `é\nORD|-93|21400, ORD-9321400, ORD-48|2134.`,
		} {
			reply := event.Reply{Chunks: []event.Chunk{{Data: []byte(recorded)}}}
			if got := copies.renamer(runner.Task{Alias: alias}).reply(reply).Body(); string(got) != stream(want) {
				t.Errorf("got\n%swant\n%s", got, stream(want))
			}
		}
	}
}

func TestNoPartOfAnAnswerKeepsTheRecordedID(t *testing.T) {
	const id = "ORD-48213"
	reply := copiesOf(t, id, id).renamer(runner.Task{Alias: "ORD-93214"}).reply(event.Reply{
		Header: http.Header{"Content-Type": {"application/vnd.amazon.eventstream"}},
		Chunks: []event.Chunk{{Data: []byte("\x00ORD\x00-48213")}},
		Answer: &event.Answer{
			Text: id, Calls: []event.ToolCall{{Arguments: `"\u201c` + id + `"`}},
			Reasoning: []event.Thought{{Text: id}}, Hosted: []event.Hosted{{Item: id}},
		},
	})
	if got := fmt.Sprint(reply.Answer, string(reply.Body())); strings.Contains(got, "48213") {
		t.Errorf("got %s", got)
	}
}
