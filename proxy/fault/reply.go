package fault

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// silent, as the end of a fault's reply, leaves the ending to the agent.
const silent = event.Abandoned

func broken(end event.Ending) *event.Reply { return &event.Reply{End: end} }

func encoded(response wire.Response) *event.Reply {
	reply := upstream.ReplyOf(response)
	return &reply
}

func plain(status int, contentType, body string) *event.Reply {
	return encoded(wire.Response{
		Status: status, Header: http.Header{"Content-Type": {contentType}}, Chunks: [][]byte{[]byte(body)},
	})
}

// failure is an error in the provider's own shape, or a plain one from a tool.
func (h *Hit) failure(f wire.Failure) *event.Reply {
	if encoder, ok := h.encoder(); ok {
		return encoded(encoder.EncodeFailure(h.Call.Model, f))
	}
	return plain(f.Status, "application/json", fmt.Sprintf(`{"error":{"message":%q}}`, http.StatusText(f.Status)))
}

// refusal is the whole of a fault that only answers with an error.
func refusal(problem wire.Problem, toolStatus int) func(*Hit) *event.Reply {
	return func(h *Hit) *event.Reply {
		f := wire.Failure{Problem: problem, Form: wire.WaitNone, Status: h.Status}
		if _, ok := h.encoder(); !ok && f.Status == 0 {
			f.Status = toolStatus
		}
		reply := h.failure(f)
		h.Fire(fmt.Sprintf("the agent saw a %d", reply.Status))
		return reply
	}
}

// keepStart drops all but the first event of a stream, or the first half of a body.
func keepStart(reply *event.Reply) {
	switch len(reply.Chunks) {
	case 0:
	case 1:
		data := reply.Chunks[0].Data
		reply.Chunks[0].Data = data[:len(data)/2]
	default:
		reply.Chunks = reply.Chunks[:1]
	}
}

// rewriteResult changes the text of a tool's successful result.
func (h *Hit) rewriteResult(detail string, change func(result string) string) *event.Reply {
	reply := h.Forward()
	if reply.End != event.Whole || reply.Status/100 != 2 {
		return reply
	}
	if reply.Status == http.StatusNoContent {
		reply.Status = http.StatusOK // a 204 cannot carry the changed body
	}
	h.Fire(detail)
	request := h.Call.Request
	reply.Chunks = wire.ProtocolOf(request).Rewrite(reply, change(wire.ResultOf(request, reply).Text), h.Call.Output)
	return reply
}

// withNote adds text to a result and keeps JSON valid.
func withNote(result, note string) string {
	if !gjson.Valid(result) {
		return result + "\n" + note
	}
	switch parsed := gjson.Parse(result); {
	case parsed.IsObject():
		result, _ = sjson.Set(result, "note", note)
	case parsed.Get("0").IsObject():
		result, _ = sjson.Set(result, "0.note", note)
	default:
		result, _ = sjson.SetRaw(`{}`, "result", result)
		result, _ = sjson.Set(result, "note", note)
	}
	return result
}

// overHTTP excludes the transports that have no statuses or packets.
func overHTTP(request *event.Request, _ Params) bool {
	return request.IsHTTP() && !mcp.OverStdio(request)
}

// A dialect is how a call with no wire of its own reports an error.
type dialect int

const (
	plainHTTP dialect = iota
	jsonRPC
	graphQL
)

func dialectOf(request *event.Request) dialect {
	switch has := func(path string) bool { return gjson.GetBytes(request.Body, path).Exists() }; {
	case request.Operation == "" || request.Verb() != request.Method:
	case has("jsonrpc") && has("id"):
		return jsonRPC
	case has("query"), has("extensions.persistedQuery"):
		return graphQL
	}
	return plainHTTP
}
