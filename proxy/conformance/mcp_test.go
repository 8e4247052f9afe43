package conformance

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/wire"
)

func mcpRows() []row {
	call := func(name string, want seen, respond func(wire.MCPMessage) wire.Response) row {
		return row{language: node, Client: "mcp", Mode: "call", name: name, check: sees(want), serve: func(_ *http.Request, body []byte) wire.Response {
			message, ok := wire.DecodeMCP(body)
			switch {
			case !ok:
				return wire.Response{Status: http.StatusMethodNotAllowed}
			case message.ID == "":
				return wire.Response{Status: http.StatusAccepted}
			case message.Method == "initialize":
				return wire.EncodeMCPRaw(message.ID, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}`)
			case message.Method == "tools/list":
				return wire.EncodeMCPRaw(message.ID, `{"tools":[{"name":"refund","inputSchema":{"type":"object"}}]}`)
			}
			return respond(message)
		}}
	}
	return []row{
		call("result", seen{Text: `refund{"order":"A100"}`, Finish: "ok"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPResult(m.ID, m.Tool+m.Arguments, false)
		}),
		call("failed tool", seen{Text: said, Finish: "error"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPResult(m.ID, said, true)
		}),
		call("error", seen{Error: "McpError", Message: "MCP error -32602: no such tool"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPError(m.ID, -32602, "no such tool")
		}),
		call("replayed stream", seen{Text: "done", Finish: "ok"}, func(m wire.MCPMessage) wire.Response {
			recorded := "data: " + string(bodyOf(wire.EncodeMCPResult(`"old"`, "done", false))) + "\n\n"
			return wire.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Chunks: [][]byte{wire.ReplaceMCPID([]byte(recorded), m.ID)}}
		}),
	}
}
