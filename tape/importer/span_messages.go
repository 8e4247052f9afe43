package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A traced message is one in any convention's spelling. Instrumentations also
// pass each provider's own spelling straight through.
type traced struct {
	wire.Message
	system bool
	finish string
	// offers is set for a tool's definition, which Langfuse lists among LangChain's messages.
	offers *wire.Tool
}

// readMessages reads a list of messages, or just one. Role is for those that name none.
func readMessages(list gjson.Result, role string) []traced {
	if inner := first(list, "messages", "contents", "choices", "candidates", "generations"); inner.IsArray() {
		list = inner
	}
	if batch := list.Get("0"); list.IsArray() && batch.IsArray() { // LangChain's, of one
		list = batch
	}
	var messages []traced
	for _, json := range list.Array() {
		messages = append(messages, readMessage(json, role))
	}
	return messages
}

// langChainFields unwraps a message as LangChain serialises it.
func langChainFields(json gjson.Result) gjson.Result {
	if inner := first(json, "kwargs", "data"); inner.IsObject() && inner.Get("content").Exists() {
		return inner
	}
	return json
}

// langChainRole goes by a message's type or, where it has none, by its class.
func langChainRole(json gjson.Result) string {
	kind := first(json, "type").Str
	if kind == "constructor" {
		kind = json.Get("id.@reverse.0").Str
	}
	switch kind = strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(kind, "Chunk"), "Message")); kind {
	case "human", "ai", "system", "tool":
		return kind
	}
	return ""
}

func readMessage(json gjson.Result, role string) traced {
	m := traced{finish: first(json, "finish_reason", "finishReason", "stop_reason", "generation_info.finish_reason").String()}
	if inner := first(json, "message", "content"); inner.Get("role").Exists() && inner.IsObject() {
		json = inner
	} else if inner := unquote(first(json, "message")); inner.IsObject() {
		json = inner
	}
	role = cmp.Or(langChainRole(json), role)
	json = langChainFields(json)
	role = strings.ToLower(cmp.Or(first(json, "role").Str, role))
	if definition := first(json, "content.function"); role == "tool" && definition.IsObject() {
		return traced{offers: new(readTool(definition))}
	}
	if kind := first(json, "type").Str; kind == "function_call" || kind == "reasoning" { // items of OpenAI's Responses
		role = "assistant"
	}
	m.system = role == "system" || role == "developer"
	if m.Role = wire.User; role == "assistant" || role == "model" || role == "ai" {
		m.Role = wire.Assistant
	}
	content := first(json, "parts", "contents", "content", "message")
	calls := unquote(first(json, "tool_calls", "toolCalls", "function_call"))
	if len(calls.Array()) == 0 {
		calls = first(json, "additional_kwargs.tool_calls")
	}
	if !json.IsObject() || !content.Exists() && !calls.Exists() && !json.Get("role").Exists() {
		content = json // a bare text or part
	}
	m.readContent(content)
	for _, call := range calls.Array() {
		m.addCall(call)
	}
	if name := first(json, "function_call_name").Str; name != "" {
		m.Calls = append(m.Calls, event.ToolCall{
			Name: name, Arguments: json.Get("function_call_arguments_json").String(),
		})
	}
	if (role == "tool" || role == "function") && len(m.Results) == 0 {
		result := wire.ToolResult{ID: first(json, "tool_call_id", "id").String(),
			Name: first(json, "name").Str, Content: cmp.Or(m.Text, content.String())}
		m.Text, m.Results = "", []wire.ToolResult{result}
	}
	return m
}

// readContent reads text or parts. A string that looks like parts may be the
// model's own JSON, so it stays text unless each part is understood.
func (m *traced) readContent(content gjson.Result) {
	var parsed traced
	understood := true
	parts := unquote(content).Array()
	for _, part := range parts {
		understood = parsed.readPart(part) && understood
	}
	if content.Type == gjson.String && (!understood || len(parts) == 0 || !unquote(content).IsArray()) {
		m.Text = content.Str
		return
	}
	m.Text, m.Calls, m.Results = parsed.Text, parsed.Calls, parsed.Results
}

func (m *traced) readPart(part gjson.Result) (understood bool) {
	if !part.IsObject() {
		m.Text += part.String()
		return false
	}
	if inner := part.Get("message_content"); inner.IsObject() {
		part = inner
	}
	kind := strings.ReplaceAll(part.Get("type").Str, "-", "_")
	call := first(part, "toolUse", "function_call", "functionCall", "tool_call")
	result := first(part, "toolResult", "function_response", "functionResponse")
	switch {
	case call.IsObject():
		m.addCall(call)
	case kind == "tool_call" || kind == "tool_use" || kind == "function_call" || part.Get(`tool\.name`).Exists() ||
		kind == "" && part.Get("toolName").Exists():
		m.addCall(part)
	case result.IsObject():
		m.addResult(result)
	case kind == "tool_call_response" || kind == "tool_result" || kind == "function_call_output":
		m.addResult(part)
	case kind == "reasoning" || kind == "thinking" || part.Get("thought").Bool() ||
		part.Get("reasoningContent").Exists():
	case strings.HasSuffix(kind, "text") || kind == "" && part.Get("text").Exists():
		m.Text += first(part, "text", "content").String()
	default:
		return false
	}
	return true
}

func callID(json gjson.Result) string {
	return first(json, "call_id", "tool_use_id", "toolUseId", "toolCallId", "id").String()
}

func (m *traced) addCall(json gjson.Result) {
	if inner := json.Get("tool_call"); inner.IsObject() {
		json = inner
	}
	call := event.ToolCall{
		ID:        callID(json),
		Name:      first(json, "function.name", "name", "toolName", `tool\.name`).Str,
		Arguments: cmp.Or(first(json, "function.arguments", "arguments", "input", "args", `tool\.args`).String(), "{}"),
	}
	isSame := func(c event.ToolCall) bool { return c.ID == call.ID && c.Name == call.Name }
	if call.Name != "" && (call.ID == "" || !slices.ContainsFunc(m.Calls, isSame)) {
		m.Calls = append(m.Calls, call)
	}
}

func (m *traced) addResult(json gjson.Result) {
	m.Results = append(m.Results, wire.ToolResult{
		ID:      callID(json),
		Name:    first(json, "name", "toolName").Str,
		Content: first(json, "response", "result", "output", "content").String(),
	})
}

// input returns the messages sent to the model.
func (s *span) input() []traced {
	a := s.attributes
	messages := readMessages(a.json("gen_ai.input.messages", "llm.input_messages", "ai.prompt.messages",
		"gen_ai.prompt"), "user")
	if len(messages) == 0 {
		messages = readMessages(a.json("gcp.vertex.agent.llm_request").Get("contents"), "user")
	}
	if len(messages) > 0 {
		return messages
	}
	for _, e := range s.events {
		if role, ok := strings.CutSuffix(strings.TrimPrefix(e.name, "gen_ai."), ".message"); ok {
			messages = append(messages, readMessage(e.body(), role))
		}
	}
	if raw := unquote(a["input.value"]); len(messages) == 0 && raw.String() != "" {
		if inner := first(raw, "input", "prompt", "prompts"); inner.Exists() {
			raw = inner
		}
		return readMessages(raw, "user")
	}
	return messages
}

func (s *span) instructions() gjson.Result {
	if stated := s.attributes["gen_ai.system_instructions"]; stated.Exists() || s.attributes.has("llm.input_messages.0.message.role") {
		return stated
	}
	return first(unquote(s.attributes["input.value"]), "system", "instructions")
}

// output returns the model's answer, which may be split over several messages.
func (s *span) output() []traced {
	a := s.attributes
	list := a.json("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion",
		"gcp.vertex.agent.llm_response")
	if list.Exists() && list.Raw != "{}" {
		return readMessages(list, "assistant")
	}
	for _, e := range s.events {
		if e.name == "gen_ai.choice" {
			return []traced{readMessage(e.body(), "assistant")}
		}
	}
	var m traced
	m.readContent(gjson.Parse(string(quote(nil, a.text("gen_ai.output", "ai.response.text", "ai.response.object")))))
	for _, call := range a.json("ai.response.toolCalls").Array() {
		m.addCall(call)
	}
	if raw := a["output.value"]; m.Text == "" && len(m.Calls) == 0 && raw.String() != "" {
		return readOutput(unquote(raw))
	}
	return []traced{m}
}

// readOutput reads an output of no set shape. What is no message is the model's own JSON.
func readOutput(raw gjson.Result) []traced {
	list := raw
	if inner := first(raw, "output"); inner.IsArray() || inner.Get("choices").Exists() {
		list = inner
	}
	messages := readMessages(list, "assistant")
	if !slices.ContainsFunc(messages, func(m traced) bool { return m.Text != "" || len(m.Calls) > 0 || m.finish != "" }) {
		return []traced{{Message: wire.Message{Text: raw.String()}}}
	}
	return messages
}

func (e spanEvent) body() gjson.Result {
	if body := unquote(e.attributes["gen_ai.event.content"]); body.IsObject() {
		return body
	}
	return gjson.Parse(e.attributes.nest(0))
}

// tools returns those offered to the model.
func (s *span) tools() (tools []wire.Tool) {
	list := s.attributes.json("gen_ai.tool.definitions", "llm.request.functions", "llm.tools", "ai.prompt.tools")
	if !list.Exists() {
		list = first(unquote(s.attributes["input.value"]), "tools")
	}
	for _, json := range list.Array() {
		if tool := readTool(unquote(json)); tool.Name != "" {
			tools = append(tools, tool)
		}
	}
	return tools
}

func readTool(json gjson.Result) wire.Tool {
	if inner := first(json, "tool.json_schema"); inner.Exists() {
		json = unquote(inner)
	}
	if inner := first(json, "function"); inner.IsObject() {
		json = inner
	}
	tool := wire.Tool{Name: first(json, "name").Str, Description: first(json, "description").Str}
	if schema := unquote(first(json, "parameters", "input_schema", "inputSchema")); schema.IsObject() {
		tool.Schema = schema.Raw
	}
	return tool
}
