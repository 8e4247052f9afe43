package wire

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// mcpProtocol presents package mcp as a [Protocol].
type mcpProtocol struct{}

func mcpMessage(body []byte) *mcp.Message {
	message, _ := mcp.Decode(body)
	return &message
}

func jsonResponse(status int, body []byte) Response {
	if body == nil {
		return Response{Status: status}
	}
	return Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Chunks: [][]byte{body}}
}

func asChunks(pieces [][]byte) []event.Chunk {
	chunks := make([]event.Chunk, len(pieces))
	for i, piece := range pieces {
		chunks[i].Data = piece
	}
	return chunks
}

func (mcpProtocol) Arguments(body []byte) string { return mcpMessage(body).Arguments() }

func (mcpProtocol) Essence(body []byte) []byte { return mcp.Essence(body) }

func (mcpProtocol) Progress(request *event.Request) Progress {
	message := mcpMessage(request.Body)
	handle, stops := message.Task()
	return Progress{Round: message.Round(), Decisions: message.Decisions(), Handle: handle, Stops: stops}
}

func (mcpProtocol) Result(request *event.Request, body []byte) Result {
	message := mcpMessage(request.Body)
	read, complete := mcp.ResultOf(message, body)
	result := Result{
		Text: read.Text, Structured: read.Structured, IsError: read.IsError,
		Complete: complete, Pending: !complete && message.IsRequest(), NeedsInput: read.NeedsInput, Handle: read.Task,
		Succeeded: read.Status == mcp.Completed, Stopped: read.Status == mcp.Failed || read.Status == mcp.Cancelled,
	}
	if read.Tools != nil {
		result.Tools = make([]OfferedTool, len(read.Tools))
		for i, tool := range read.Tools {
			result.Tools[i] = OfferedTool(tool)
		}
	}
	return result
}

func (mcpProtocol) Answer(request *event.Request, status int, result string) Response {
	return jsonResponse(http.StatusOK, mcpMessage(request.Body).Answer(result, status >= http.StatusBadRequest))
}

func (mcpProtocol) Rewrite(reply *event.Reply, text, output string) []event.Chunk {
	return asChunks(mcp.Rewrite(reply.Body(), text, output))
}

func (mcpProtocol) Questions(reply *event.Reply) (questions []Question) {
	asked, _ := mcp.Questions(reply.Body())
	for _, question := range asked {
		questions = append(questions, Question(question))
	}
	return questions
}

func (mcpProtocol) Refuse(request *event.Request, reason string) Response {
	if message := mcpMessage(request.Body); message.IsRequest() {
		return jsonResponse(http.StatusOK, mcp.Error(message.ID, reason))
	}
	return bare{}.Refuse(request, reason)
}

func (mcpProtocol) Readdress(request *event.Request, reply *event.Reply) []event.Chunk {
	if message := mcpMessage(request.Body); message.IsRequest() && len(reply.Chunks) > 0 {
		return asChunks(message.Readdress(reply.Body()))
	}
	return reply.Chunks
}

func (mcpProtocol) Prescribed(request *event.Request, offered []OfferedTool) (Response, bool) {
	var names []string
	if offered != nil {
		names = make([]string, len(offered))
	}
	for i, tool := range offered {
		names[i] = tool.Name
	}
	status, body := mcp.Prescribed(request, names)
	return jsonResponse(status, body), status != 0
}

func (mcpProtocol) Objection(request, recorded *event.Request) (Response, bool) {
	body := mcp.Objection(request, recorded)
	return jsonResponse(http.StatusBadRequest, body), body != nil
}

func (mcpProtocol) Unsupported(request *event.Request, reply []byte) string {
	return mcp.Unsupported(request, reply)
}
