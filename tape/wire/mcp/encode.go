package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// The JSON-RPC error codes that mishap sends.
const (
	sessionMissing     = -32000 // this and the next by the custom of the TypeScript server
	sessionNotFound    = -32001
	headerMismatch     = -32020
	unsupportedVersion = -32022
	invalidParams      = -32602
	internalError      = -32603
)

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

// set puts JSON text at a path. Only a malformed path fails, and these are constants.
func set(object, path, value string) string {
	object, _ = sjson.SetRaw(object, path, value)
	return object
}

func failure(id string, code int, message string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`,
		cmp.Or(id, "null"), code, quote(message))
}

// Error answers a request with an error of the server's own. The id is raw JSON.
func Error(id, message string) []byte { return failure(id, internalError, message) }

// SessionNotFound is the body of the 404 for a session that has ended.
func SessionNotFound() []byte { return failure("", sessionNotFound, "Session not found") }

// SessionMissing is the body of the 400 for a request that names no session.
func SessionMissing() []byte { return failure("", sessionMissing, "Bad Request: no session id") }

func (m *Message) respond(result string) []byte {
	if m.isStateless() {
		result = set(result, "resultType", `"complete"`)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, cmp.Or(m.ID, "null"), result)
}

// Answer responds to the request with text, in the shape that its method and revision call for.
func (m *Message) Answer(text string, isError bool) []byte {
	content := `{"type":"text","text":` + quote(text) + `}`
	switch wantsToolResult := m.Method == "tools/call" && !m.params.Get("task").Exists() || m.Method == "tasks/result"; {
	case isError && !wantsToolResult:
		return Error(m.ID, text)
	case m.Method == "prompts/get":
		return m.respond(`{"messages":[{"role":"user","content":` + content + `}]}`)
	case m.Method == "resources/read":
		result := fmt.Sprintf(`{"contents":[{"uri":%s,"text":%s}]}`, quote(m.params.Get("uri").Str), quote(text))
		if m.isStateless() {
			result = set(set(result, "ttlMs", "0"), "cacheScope", `"private"`)
		}
		return m.respond(result)
	}
	return m.respond(fmt.Sprintf(`{"content":[%s],"isError":%t}`, content, isError))
}

// Readdress makes the reply to another request one to this. The server's own requests keep their ids.
func (m *Message) Readdress(body []byte) [][]byte {
	token := m.params.Get("_meta.progressToken").Raw
	return edit(body, func(sent *Message, text string) string {
		if sent.IsResponse() && sent.ID != m.ID && sent.ID != "" {
			text = set(text, "id", m.ID)
		}
		if sent.Method == "notifications/progress" && token != "" {
			text = set(text, "params.progressToken", token)
		}
		if m.Method == "subscriptions/listen" {
			for _, path := range []string{"params." + reserved + "subscriptionId", "result." + reserved + "subscriptionId"} {
				if gjson.Get(text, path).Exists() {
					text = set(text, path, m.ID)
				}
			}
		}
		return text
	})
}

// Rewrite puts other text in a reply's result. Output is the tool's output schema, if it
// has one. All else stays, so that a client accepts the reply if it accepted it before.
func Rewrite(body []byte, text, output string) [][]byte {
	return edit(body, func(sent *Message, message string) string {
		if !sent.result.IsObject() {
			return message
		}
		return set(message, "result", rewritten(sent.result, text, output))
	})
}

func rewritten(result gjson.Result, text, output string) string {
	switch raw := result.Raw; {
	case result.Get("result").IsObject(): // a task that has completed
		return set(raw, "result", rewritten(result.Get("result"), text, output))
	case result.Get("task").IsObject():
		return set(raw, "task.statusMessage", quote(text))
	case result.Get("taskId").Exists():
		return set(raw, "statusMessage", quote(text))
	case result.Get("contents").IsArray():
		uri := cmp.Or(result.Get("contents.0.uri").Raw, `"about:blank"`)
		return withText(raw, "contents", "text", text, `{"uri":`+uri+`}`)
	case result.Get("messages").IsArray():
		return withText(raw, "messages", "content.text", text, `{"role":"user","content":{"type":"text"}}`)
	case result.Get("resultType").Str == "input_required":
		return raw
	default:
		if content := structured(read(result), text, output); content != "" {
			raw = set(raw, "structuredContent", content)
		}
		return withText(raw, "content", "text", text, `{"type":"text"}`)
	}
}

// withText leaves a list one item that has text at a path. If it has none, that is made of blank.
func withText(result, list, path, text, blank string) string {
	items := gjson.Get(result, list).Array()
	hasText := func(item gjson.Result) bool { return item.Get(path).Exists() }
	first := slices.IndexFunc(items, hasText)
	if first < 0 {
		first, items = len(items), append(items, gjson.Parse(blank))
	}
	kept := "[]"
	for i, item := range items {
		if i == first {
			kept = set(kept, "-1", set(item.Raw, path, quote(text)))
		} else if !hasText(item) {
			kept = set(kept, "-1", item.Raw)
		}
	}
	return set(result, list, kept)
}
