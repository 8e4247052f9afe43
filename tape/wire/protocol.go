package wire

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Protocol is the envelope around a tool call's arguments and its result.
// Faults, stand-ins and invariants see a tool call only through it.
type Protocol interface {
	// Arguments opens a request's body. The result is JSON, a form or other text.
	Arguments(body []byte) string
	// Result opens a reply's body, as far as it has arrived.
	Result(request *event.Request, body []byte) Result
	// Answer carries a result, which is an error if the status is 400 or more.
	Answer(request *event.Request, status int, result string) Response
	// Refuse says that the request cannot be served, in a form that clients neither retry nor wait on.
	Refuse(request *event.Request, message string) Response
	// Readdress makes the chunks of the reply to one request those of a reply to this one.
	Readdress(request *event.Request, reply *event.Reply) []event.Chunk
	// Prescribed returns the response that the protocol itself fixes, if there
	// is one. Offered is what the server has listed, or nil if that is unknown.
	Prescribed(request *event.Request, offered []OfferedTool) (Response, bool)
}

// A Result is what a tool's reply says.
type Result struct {
	Text    string
	IsError bool // the envelope says that the tool failed, or the request did
	// Complete means that the envelope has ended, and Pending that the request still waits for that.
	Complete, Pending bool
	Tools             []OfferedTool // nil unless it is a list of tools
}

// An OfferedTool is what a server says about one of its tools.
type OfferedTool struct {
	Name  string
	Class event.Class
}

// ProtocolOf returns the protocol of a described request.
func ProtocolOf(request *event.Request) Protocol {
	if request.Wire == mcpName {
		return mcp{}
	}
	return bare{}
}

// RecognizeTool sets the wire, name and class of a request that is in a tool
// protocol, and reports whether it is. Otherwise it is plain HTTP.
func RecognizeTool(request *event.Request) bool { return recognizeMCP(request) }

// Arguments returns a tool call's arguments, without their envelope.
func Arguments(request *event.Request) string { return ProtocolOf(request).Arguments(request.Body) }

// ResultOf reads the reply to a tool call.
func ResultOf(request *event.Request, reply *event.Reply) Result {
	return ProtocolOf(request).Result(request, reply.Body())
}

// bare is the protocol with no envelope: the bodies are the arguments and the result.
type bare struct{}

func (bare) Arguments(body []byte) string { return view(body) }

func (bare) Result(_ *event.Request, body []byte) Result { return Result{Text: view(body)} }

func (bare) Answer(_ *event.Request, status int, result string) Response {
	header := http.Header{"Content-Type": {"application/json"}}
	return Response{Status: status, Header: header, Chunks: [][]byte{[]byte(result)}}
}

func (b bare) Refuse(request *event.Request, message string) Response {
	var w writer
	w.put(`{"error":{"message":$}}`, message)
	return b.Answer(request, http.StatusBadRequest, string(w.buffer))
}

func (bare) Readdress(_ *event.Request, reply *event.Reply) []event.Chunk { return reply.Chunks }

func (bare) Prescribed(*event.Request, []OfferedTool) (Response, bool) { return Response{}, false }
