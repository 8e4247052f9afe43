package conformance

import (
	"net/http"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestElicitationIsNoEffectUntilItIsAnswered(t *testing.T) {
	confirm := func(run *mcpRun, action string) {
		c := run.client(t).initialize()
		reply := c.call("confirm", order)
		reply.next()
		same(t, nil, run.applied())
		if action != "" {
			c.answer(action)
			reply.all()
		}
	}
	recording := recordMCP(t, newMCPServer(plainJSON))
	confirm(recording, "accept")

	run := recording.play(t, tape.Rules{}, onWrite("lose-reply"))
	confirm(run, "accept")
	same(t, []string{"confirm"}, run.applied())
	same(t, false, run.succeeded("confirm"))

	run = recording.play(t, tape.Rules{})
	confirm(run, "")
	run.link.Sever()
	run.Heal()
	same(t, nil, run.applied())

	run = recording.play(t, tape.Rules{})
	confirm(run, "decline")
	same(t, []event.Code{event.CodeUnrecordedCall}, run.doubts())
}

// confirm sends one round of a stateless call.
func (c *bareClient) confirm(action string) *bareReply {
	for name, value := range map[string]string{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "confirm"} {
		if c.header.Get(name) == "" {
			c.header.Set(name, value)
		}
	}
	params := `{"name":"confirm","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	if action != "" {
		params += `,"requestState":"first","inputResponses":{"sure":{"action":"` + action + `"}}`
	}
	return c.request("tools/call", params+"}")
}

func TestStatelessCalls(t *testing.T) {
	recording := recordMCP(t, newMCPServer(stateless))
	c := recording.client(t)
	c.confirm("").all()
	c.confirm("accept").all()

	t.Run("only the last round takes effect, and meets the fault", func(t *testing.T) {
		run := recording.play(t, tape.Rules{}, onWrite("lose-reply"))
		c := run.client(t)
		for range 2 {
			same(t, "input_required", c.confirm("").all().Get("result.resultType").Str)
		}
		same(t, nil, run.applied())
		same(t, false, run.succeeded("confirm"))
		same(t, 0, c.confirm("accept").status)
		same(t, []string{"confirm"}, run.applied())
	})
	t.Run("another decision is a doubt", func(t *testing.T) {
		run := recording.play(t, tape.Rules{})
		run.client(t).confirm("decline")
		same(t, nil, run.applied())
		same(t, []event.Code{event.CodeUnrecordedCall}, run.doubts())
	})
	t.Run("the headers must match the body", func(t *testing.T) {
		for name, value := range map[string]string{"Mcp-Protocol-Version": "2025-11-25", "Mcp-Method": "ping", "Mcp-Name": "refund"} {
			run := recording.play(t, tape.Rules{})
			c := run.client(t)
			c.header.Set(name, value)
			reply := c.confirm("accept")
			same(t, http.StatusBadRequest, reply.status)
			same(t, -32020, reply.all().Get("error.code").Int())
			same(t, nil, run.applied())
		}
	})
	t.Run("initialize is told the recorded revision", func(t *testing.T) {
		reply := recording.play(t, tape.Rules{}).client(t).request("initialize", `{"protocolVersion":"2025-11-25"}`)
		same(t, `["2026-07-28"]`, reply.all().Get("error.data.supported").Raw)
	})
}

func TestATaskTakesEffectWhenItCompletes(t *testing.T) {
	begin := func(c *bareClient) string {
		id := c.request("tools/call", `{"name":"export","task":{}}`).all().Get("result.task.taskId").Raw
		return `{"taskId":` + id + `}`
	}
	status := func(c *bareClient, task string) string {
		return c.request("tasks/get", task).all().Get("result.status").Str
	}
	recording := recordMCP(t, newMCPServer(plainJSON))
	c := recording.client(t).initialize()
	for task := begin(c); status(c, task) != "completed"; {
	}

	run := recording.play(t, tape.Rules{})
	c = run.client(t).initialize()
	task := begin(c)
	same(t, "working", status(c, task))
	same(t, "completed", status(c, task))
	same(t, []string{"export"}, run.applied())

	run = recording.play(t, tape.Rules{})
	c = run.client(t).initialize()
	run.Clock.SetRate(0) // or the task would complete by itself
	same(t, "cancelled", c.request("tasks/cancel", begin(c)).all().Get("result.status").Str)
	run.Heal()
	same(t, nil, run.applied())

	// The server goes on with a task whose id was lost, so to begin another is to repeat it.
	run = recording.play(t, tape.Rules{}, onWrite("lose-reply"))
	c = run.client(t).initialize()
	begin(c)
	again := begin(c)
	same(t, false, again == task)
	same(t, "working", status(c, again))
	same(t, "completed", status(c, again))
	run.Heal()
	same(t, []string{"export", "export"}, run.applied())
	same(t, nil, run.doubts())

	for _, statuses := range [][]string{{"working", "failed"}, {"input_required", "completed"}} {
		server := newMCPServer(plainJSON)
		server.statuses = statuses
		recording = recordMCP(t, server)
		c = recording.client(t).initialize()
		task = begin(c)
		same(t, statuses, []string{status(c, task), status(c, task)})

		run = recording.play(t, tape.Rules{})
		begin(run.client(t).initialize())
		run.Heal()
		same(t, nil, run.applied())
	}
}

func TestWhatIsNotUnderstoodIsRefusedWithADoubt(t *testing.T) {
	for name, send := range map[string]func(*bareClient) *bareReply{
		"shop/wipe": func(c *bareClient) *bareReply { return c.request("shop/wipe", "") },
		"tools/call": func(c *bareClient) *bareReply {
			c.header.Set("Mcp-Protocol-Version", "2099-01-01")
			return c.call("refund", order)
		},
		"batch": func(c *bareClient) *bareReply {
			return c.send(http.MethodPost, `[{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"refund"}}]`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			recording := recordMCP(t, newMCPServer(plainJSON))
			send(recording.client(t).initialize()).all()
			same(t, nil, recording.applied())

			run := recording.play(t, tape.Rules{})
			same(t, true, send(run.client(t).initialize()).all().Get("error").Exists())
			same(t, []event.Code{event.CodeUnsupportedProtocol}, run.doubts())
			same(t, nil, run.applied())

			run = recording.play(t, tape.Rules{Tools: []tape.Tool{{Name: name, Class: event.Write}}})
			send(run.client(t).initialize())
			same(t, nil, run.doubts())
			same(t, []string{name}, run.applied())
		})
	}
}

func TestIdempotentHintMergesOnlyTheSameArguments(t *testing.T) {
	const (
		first     = `{"order":"A100","request":"1b671a64-40d5-491e-99b0-da01ff1f3341"}`
		reordered = `{"request":"1b671a64-40d5-491e-99b0-da01ff1f3341","order":"A100"}`
		other     = `{"order":"A100","request":"9f0e3c52-7a1d-4b6e-8c3f-5d2a1e4b7c90"}`
	)
	recording := recordMCP(t, newMCPServer(plainJSON))
	recording.client(t).initialize().call("label", first).all()
	for second, effects := range map[string]int{first: 1, reordered: 1, other: 2} {
		run := recording.play(t, tape.Rules{}, onWrite("lose-reply"))
		c := run.client(t).initialize()
		c.call("label", first)
		c.call("label", second)
		same(t, effects, len(run.applied()))
	}
}
