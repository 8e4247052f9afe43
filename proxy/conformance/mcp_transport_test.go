package conformance

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

const order = `{"order":"A100"}`

func onWrite(name string) fault.Rule { return fault.Rule{Fault: name, On: fault.OnWrite} }

func recordRefund(t *testing.T, s style) *mcpRun {
	recording := recordMCP(t, newMCPServer(s))
	c := recording.client(t).initialize()
	c.call("refund", order).all()
	c.send(http.MethodDelete, "").all()
	return recording
}

func TestAnEndedSessionStaysDead(t *testing.T) {
	recording := recordRefund(t, plainJSON)
	for _, how := range []string{"mcp-session-expired", "mcp-exit", "DELETE"} {
		t.Run(how, func(t *testing.T) {
			run := recording.play(t, tape.Rules{})
			c, other := run.client(t).initialize(), run.client(t).initialize()
			dead := c.header.Get("Mcp-Session-Id")
			if how == "DELETE" {
				c.send(how, "")
			} else {
				run.Faults.Add(fault.Find(how).Place(fault.Rule{Fault: how, On: fault.OnMCP}))
				c.call("refund", order)
			}
			run.Heal()
			same(t, http.StatusNotFound, c.call("refund", order).status)
			same(t, http.StatusOK, other.request("tools/list", "").status)
			same(t, http.StatusOK, other.request("ping", "").status)
			c.header.Del("Mcp-Session-Id")
			same(t, http.StatusBadRequest, c.call("refund", order).status)
			same(t, nil, run.applied())

			same(t, http.StatusOK, c.initialize().call("refund", order).status)
			same(t, false, c.header.Get("Mcp-Session-Id") == dead)
			same(t, []string{"refund"}, run.applied())
		})
	}
}

func (r *mcpRun) succeeded(step string) bool {
	h := history.New(&tape.Header{})
	for _, e := range r.tape() {
		h.Add(&e)
	}
	return h.Task("main").Step(step).Succeeded
}

func TestAResumedResultIsTheCallsReply(t *testing.T) {
	recording := recordRefund(t, resumable)
	for _, name := range []string{"early-end", "reset"} {
		run := recording.play(t, tape.Rules{}, onWrite(name))
		c := run.client(t).initialize()
		c.request("ping", "").all() // so that the call's id is not the recorded one
		cut := c.call("refund", order)
		same(t, false, cut.all().Exists())

		c.header.Set("Last-Event-ID", "never given")
		same(t, http.StatusMethodNotAllowed, c.send(http.MethodGet, "").status)
		same(t, false, run.succeeded("refund"))

		c.header.Set("Last-Event-ID", cut.lastID)
		same(t, int64(c.id), c.send(http.MethodGet, "").all().Get("id").Int())
		same(t, true, run.succeeded("refund"))
		same(t, []string{"refund"}, run.applied())
		for _, x := range event.Exchanges(run.tape()) {
			same(t, false, x.Request.Resumes != 0 || x.Request.Name == "refund" && x.Reply.Failed)
		}
	}
}

// A server may close a stream by choice, and have its client poll for the rest.
func TestARecordingThatWasResumedHasOneCall(t *testing.T) {
	server, polls := newMCPServer(plainJSON), 0
	recording := recordMCP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Polls") == "" {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if polls++; polls < 3 {
			flush(w, "id: %d\ndata: \n\n", polls)
		} else {
			flush(w, "id: 3\ndata: %s\n\n", `{"jsonrpc":"2.0","id":3,"result":`+receipt+`}`)
		}
	}))
	c := recording.client(t).initialize()
	c.header.Set("Polls", "yes")
	for reply := c.call("refund", order); !reply.all().Exists(); reply = c.send(http.MethodGet, "") {
		c.header.Set("Last-Event-ID", reply.lastID)
	}
	run := recording.play(t, tape.Rules{})
	same(t, "re_1", run.client(t).initialize().call("refund", order).all().Get("result.structuredContent.id").Str)
	same(t, []string{"refund"}, run.applied())
}

// connect opens a stream of HTTP+SSE, and posts to its endpoint from then on.
func (c *bareClient) connect() *bareReply {
	c.path = "/sse"
	stream := c.send(http.MethodGet, "")
	c.path = "/" + stream.next()
	c.request("initialize", `{"protocolVersion":"2024-11-05"}`)
	stream.next()
	return stream
}

func TestHTTPWithSSE(t *testing.T) {
	recording := recordMCP(t, newMCPServer(legacy))
	c := recording.client(t)
	stream := c.connect()
	c.call("refund", order)
	stream.next()

	t.Run("each connection gets its own responses", func(t *testing.T) {
		run := recording.play(t, tape.Rules{})
		a, b := run.client(t), run.client(t)
		toA, toB := a.connect(), b.connect()
		same(t, http.StatusAccepted, a.call("refund", order).status)
		b.request("ping", "")
		same(t, "{}", gjson.Get(toB.next(), "result").Raw)
		same(t, true, strings.Contains(toA.next(), "re_1"))
		same(t, true, run.succeeded("refund"))
	})
	t.Run("a 202 is no success", func(t *testing.T) {
		run := recording.play(t, tape.Rules{}, onWrite("stall"))
		c := run.client(t)
		c.connect()
		same(t, http.StatusAccepted, c.call("refund", order).status)
		run.link.Sever()
		same(t, false, run.succeeded("refund"))
	})
	for _, name := range []string{"mcp-exit", "reset", "early-end"} {
		t.Run(name+" ends the stream and the session", func(t *testing.T) {
			run := recording.play(t, tape.Rules{}, onWrite(name))
			c := run.client(t)
			stream := c.connect()
			c.call("refund", order)
			same(t, "", stream.next())
			same(t, http.StatusNotFound, c.call("refund", order).status)
			stream = c.connect()
			c.call("refund", order)
			same(t, true, strings.Contains(stream.next(), "re_1"))
		})
	}
}
