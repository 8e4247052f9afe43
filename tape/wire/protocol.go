package wire

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A Protocol is the envelope around a tool call's arguments and its result.
// Faults, stand-ins and invariants see a tool call only through it.
type Protocol interface {
	// Arguments opens a request's body. The result is JSON, a form or other text.
	Arguments(body []byte) string
	// Essence returns a request's body without what the envelope changes between the attempts at one call.
	Essence(body []byte) []byte
	// Progress places a request in a call that takes several.
	Progress(request *event.Request) Progress
	// Result opens a reply's body, as far as it has arrived.
	Result(request *event.Request, body []byte) Result
	// Answer carries a result, which is an error if the status is 400 or more.
	Answer(request *event.Request, status int, result string) Response
	// Rewrite changes a reply's result and keeps its envelope. Output is the [OfferedTool]'s.
	Rewrite(reply *event.Reply, text, output string) []event.Chunk
	// Questions lists the requests that a server makes of its client inside a reply.
	Questions(reply *event.Reply) []Question
	// Refuse says that the request cannot be served, in a form that clients neither retry nor wait on.
	Refuse(request *event.Request, message string) Response
	// Readdress makes the chunks of the reply to one request those of a reply to this one.
	Readdress(request *event.Request, reply *event.Reply) []event.Chunk
	// Prescribed returns the response that the protocol itself fixes, if there
	// is one. Offered is what the server has listed, or nil if that is unknown.
	Prescribed(request *event.Request, offered []OfferedTool) (Response, bool)
	// Objection returns the refusal of a request whose envelope the server that accepted the recorded one would not.
	Objection(request, recorded *event.Request) (Response, bool)
	// Unsupported names what mishap does not understand in a request or its reply, if anything.
	Unsupported(request *event.Request, reply []byte) string
}

// Progress is a request's place in a call that takes several.
type Progress struct {
	// Round is empty unless the request answers the server's questions, and Decisions says how it answers them.
	Round, Decisions string
	// Handle names the background work that the request asks about, and Stops means that it cancels that.
	Handle string
	Stops  bool
}

// A Result is what a tool's reply says.
type Result struct {
	Text       string
	Structured string // the same as JSON, where the envelope has both
	IsError    bool   // the envelope says that the tool failed, or the request did
	// Complete means that the envelope has ended, and Pending that the request still waits for that.
	Complete, Pending bool
	// NeedsInput means that the tool goes no further until the client has answered its questions.
	NeedsInput bool
	// Handle names the background work that the server has begun in place of a result.
	Handle string
	// Succeeded and Stopped say how such work has ended, in the reply to a request about it.
	Succeeded, Stopped bool
	Tools              []OfferedTool // nil unless it is a list of tools
}

// A Question is a server's request to its client, with the part of the reply that carries it.
type Question struct {
	ID     string
	Events []byte
}

// An OfferedTool is what a server says about one of its tools.
type OfferedTool struct {
	Name   string
	Class  event.Class
	Output string // the JSON Schema of its structured results, if it has one
}

// ProtocolOf returns the protocol of a described request.
func ProtocolOf(request *event.Request) Protocol {
	if request.Wire == mcp.Wire {
		return mcpProtocol{}
	}
	return bare{}
}

// RecognizeTool sets the wire, name and class of a request that is in a tool
// protocol, and reports whether it is. Otherwise it is plain HTTP.
func RecognizeTool(request *event.Request) bool { return mcp.Recognize(request) }

// Arguments returns a tool call's arguments, without their envelope.
func Arguments(request *event.Request) string { return ProtocolOf(request).Arguments(request.Body) }

// ResultOf reads the reply to a tool call.
func ResultOf(request *event.Request, reply *event.Reply) Result {
	return ProtocolOf(request).Result(request, reply.Body())
}

// bare is the protocol with no envelope: the bodies are the arguments and the result.
type bare struct{}

func (bare) Arguments(body []byte) string { return view(body) }

func (bare) Essence(body []byte) []byte { return body }

func (bare) Progress(*event.Request) Progress { return Progress{} }

func (bare) Rewrite(_ *event.Reply, text, _ string) []event.Chunk {
	return []event.Chunk{{Data: []byte(text)}}
}

func (bare) Questions(*event.Reply) []Question { return nil }

func (bare) Objection(_, _ *event.Request) (Response, bool) { return Response{}, false }

func (bare) Unsupported(*event.Request, []byte) string { return "" }

func (bare) Result(_ *event.Request, body []byte) Result { return Result{Text: view(body)} }

func (bare) Answer(_ *event.Request, status int, result string) Response {
	return jsonResponse(status, []byte(result))
}

func (b bare) Refuse(request *event.Request, message string) Response {
	var w writer
	w.put(`{"error":{"message":$}}`, message)
	return b.Answer(request, http.StatusBadRequest, string(w.buffer))
}

func (bare) Prescribed(*event.Request, []OfferedTool) (Response, bool) { return Response{}, false }
