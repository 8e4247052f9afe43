package conformance

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A style is the revision and transport of an MCP server.
type style string

const (
	plainJSON style = "json"      // 2025-11-25, with sessions
	resumable style = "resumable" // the same, in streams whose events have ids
	legacy    style = "legacy"    // HTTP+SSE
	stateless style = "stateless" // 2026-07-28
)

// An mcpServer is the real server that the tests record.
type mcpServer struct {
	style
	stream   chan string // of HTTP+SSE
	answered chan bool

	mu       sync.Mutex
	statuses []string // of its task, at each poll; the last one lasts
}

func newMCPServer(s style) *mcpServer {
	return &mcpServer{style: s, stream: make(chan string, 8), answered: make(chan bool, 1), statuses: []string{"working", "completed"}}
}

const (
	receipt       = `{"content":[{"type":"text","text":"{\"id\":\"re_1\"}"}],"structuredContent":{"id":"re_1"}}`
	receiptSchema = `"outputSchema":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"],"additionalProperties":false}`
	anyInput      = `"inputSchema":{"type":"object"}`
	elicitation   = `"method":"elicitation/create","params":{"mode":"form","message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`
	task          = `"taskId":"task-0001","createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null,"pollInterval":1`
	cacheable     = `"ttlMs":0,"cacheScope":"private"`
)

// mcpResults are by tool or method.
var mcpResults = map[string]string{
	"initialize": `{"protocolVersion":"2025-11-25","serverInfo":{"name":"shop","version":"1"},
		"capabilities":{"tools":{},"resources":{},"prompts":{},"tasks":{"requests":{"tools":{"call":{}}}}}}`,
	"server/discover": `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"resources":{},"prompts":{}},` + cacheable + `}`,
	"tools/list": `{` + cacheable + `,"tools":[
		{"name":"refund",` + anyInput + `,` + receiptSchema + `},
		{"name":"confirm",` + anyInput + `,` + receiptSchema + `},
		{"name":"unrecorded",` + anyInput + `,` + receiptSchema + `},
		{"name":"export",` + anyInput + `,"execution":{"taskSupport":"optional"}},
		{"name":"label",` + anyInput + `,"annotations":{"idempotentHint":true}},
		{"name":"photo",` + anyInput + `,"annotations":{"readOnlyHint":true}}]}`,
	"ping":           `{}`,
	"photo":          `{"content":[{"type":"image","data":"AA==","mimeType":"image/png"}]}`,
	"export":         `{"task":{` + task + `,"status":"working"}}`,
	"resources/read": `{` + cacheable + `,"contents":[{"uri":"shop://terms","text":"30 days"}]}`,
	"prompts/get":    `{"messages":[{"role":"user","content":{"type":"text","text":"Be kind."}}]}`,
}

func (s *mcpServer) result(message gjson.Result) string {
	name := message.Get("method").Str
	if name == "tools/call" {
		name = message.Get("params.name").Str
	}
	result := cmp.Or(mcpResults[name], receipt)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case name == "tasks/get":
		result = `{` + task + `,"status":"` + s.statuses[0] + `"}`
		s.statuses = s.statuses[min(1, len(s.statuses)-1):]
	case s.style != stateless:
	case name == "confirm" && !message.Get("params.inputResponses").Exists():
		result = `{"resultType":"input_required","requestState":"first","inputRequests":{"sure":{` + elicitation + `}}}`
	default:
		result, _ = sjson.Set(result, "resultType", "complete")
	}
	return gjson.Get(result, "@ugly").Raw
}

func (s *mcpServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	switch {
	case r.Method == http.MethodGet && s.style == legacy:
		s.listen(w, r)
	case r.Method == http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Method == http.MethodDelete:
	case !message.Get("method").Exists():
		s.answered <- true
		fallthrough
	case !message.Get("id").Exists():
		w.WriteHeader(http.StatusAccepted)
	case s.style == legacy:
		w.WriteHeader(http.StatusAccepted)
		go s.respond(message, func(sent string) { s.stream <- sent })
	default:
		s.reply(w, message)
	}
}

func flush(w http.ResponseWriter, format string, values ...any) {
	_, _ = fmt.Fprintf(w, format, values...) // a client may leave early
	w.(http.Flusher).Flush()
}

func (s *mcpServer) listen(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	flush(w, "event: endpoint\ndata: messages?sessionId=abc\n\n")
	for {
		select {
		case sent := <-s.stream:
			flush(w, "event: message\ndata: %s\n\n", sent)
		case <-r.Context().Done():
			return
		}
	}
}

func (s *mcpServer) asks(message gjson.Result) bool {
	return s.style != stateless && message.Get("params.name").Str == "confirm"
}

func (s *mcpServer) reply(w http.ResponseWriter, message gjson.Result) {
	if s.style != stateless {
		w.Header().Set("Mcp-Session-Id", "session-0123456789")
	}
	id, events := message.Get("id").String(), 0
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case s.style == resumable:
		flush(w, "id: %s-0\nretry: 1\ndata: \n\n", id)
		s.respond(message, func(sent string) {
			events++
			flush(w, "id: %s-%d\ndata: %s\n\n", id, events, sent)
		})
	case s.asks(message):
		s.respond(message, func(sent string) { flush(w, "data: %s\n\n", sent) })
	default:
		w.Header().Set("Content-Type", "application/json")
		s.respond(message, func(sent string) { flush(w, "%s", sent) })
	}
}

func (s *mcpServer) respond(message gjson.Result, send func(string)) {
	if s.asks(message) {
		send(`{"jsonrpc":"2.0","id":"question",` + elicitation + `}`)
		<-s.answered
	}
	send(`{"jsonrpc":"2.0","id":` + message.Get("id").Raw + `,"result":` + s.result(message) + `}`)
}
