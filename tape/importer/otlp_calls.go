package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

type spanKind int

const (
	otherSpan spanKind = iota
	modelSpan
	toolSpan
)

// maxAncestors bounds the walk up a trace, whose parents may form a loop.
const maxAncestors = 64

func (s *span) kind() spanKind {
	a := s.attributes
	if id := a.text("ai.operationId"); id != "" { // the Vercel AI SDK
		switch {
		case id == "ai.toolCall":
			return toolSpan
		case strings.HasSuffix(id, ".doGenerate") || strings.HasSuffix(id, ".doStream"):
			return modelSpan
		}
		return otherSpan
	}
	switch strings.ToLower(a.text("openinference.span.kind", "gen_ai.operation.name",
		"llm.request.type", "traceloop.span.kind")) {
	case "llm", "chat", "chat.completions", "completion", "text_completion", "generate_content",
		"call_llm", "response", "responses":
		return modelSpan
	case "tool", "execute_tool":
		return toolSpan
	case "", "unknown", "acompletion":
		switch {
		case a.text("gen_ai.tool.name") != "":
			return toolSpan
		case a.text("gen_ai.request.model", "gen_ai.response.model") != "" &&
			!strings.Contains(strings.ToLower(s.name), "embed"):
			return modelSpan
		}
	}
	return otherSpan
}

// A step is one model call, and the tools that ran before the next.
type step struct {
	// layers are its spans, the innermost first: a framework's often wraps the SDK's.
	layers []*span
	tools  []*span
}

// steps finds the model calls among spans that are in order.
func steps(spans []*span) []*step {
	layers, wraps := map[*span][]*span{}, map[*span]bool{}
	for _, s := range spans {
		if s.kind() != modelSpan {
			continue
		}
		layers[s] = []*span{s}
		for p, n := s.parent, 0; p != nil && p != s && p.kind() != toolSpan && n < maxAncestors; p, n = p.parent, n+1 {
			if p.kind() == modelSpan {
				layers[s], wraps[p] = append(layers[s], p), true
			}
		}
	}
	var all []*step
	latest := map[string]*step{} // by trace
	for _, s := range spans {
		if layers[s] != nil && !wraps[s] {
			latest[s.id.trace] = &step{layers: layers[s]}
			all = append(all, latest[s.id.trace])
		} else if last := latest[s.id.trace]; last != nil && s.kind() == toolSpan &&
			(s.parent == nil || s.parent.kind() != toolSpan) {
			last.tools = append(last.tools, s)
		}
	}
	return all
}

// text returns an attribute from the innermost layer that has it.
func (s *step) text(keys ...string) string {
	for _, layer := range s.layers {
		if text := layer.attributes.text(keys...); text != "" {
			return text
		}
	}
	return ""
}

// rebuild turns each model call of a trace into a Chat Completions exchange.
func (r *recording) rebuild(spans []*span) {
	r.timed = true
	r.lack("the original requests and replies: a trace's model calls are rebuilt as OpenAI chat calls")
	histories := map[string]*wire.Request{} // what each trace's next request should hold
	for _, s := range steps(spans) {
		own := s.layers[0]
		request := s.request()
		if len(request.Messages) == 0 {
			r.lack("prompts: turn on content capture in the instrumentation")
			if history := histories[own.id.trace]; history != nil {
				request.System, request.Messages = history.System, history.Messages
			} else {
				request.Messages = []wire.Message{
					{Role: wire.User, Text: "(not in the trace: span " + own.id.span + ")"},
				}
			}
		}
		x := s.exchange(request)
		if !own.failed {
			answer := s.answer()
			if answer.Text == "" && len(answer.Calls) == 0 {
				r.lack("answers: turn on content capture in the instrumentation")
			}
			response, _ := wire.OpenAIChat.EncodeAnswer(request, answer) // it refuses only unfinished answers
			x.respond(response)
			histories[own.id.trace] = s.following(request, answer)
		}
		r.exchanges = append(r.exchanges, x)
	}
}

func (s *step) request() *wire.Request {
	model := s.text("gen_ai.request.model", "llm.model_name", "ai.model.id", "gen_ai.response.model")
	request := &wire.Request{Model: cmp.Or(model, "unknown")}
	var messages []traced
	for _, layer := range s.layers {
		if len(messages) == 0 {
			var instructions traced
			instructions.readContent(layer.attributes["gen_ai.system_instructions"])
			messages, request.System = layer.input(), instructions.Text
		}
		if len(request.Tools) == 0 {
			request.Tools = layer.tools()
		}
	}
	for _, m := range messages {
		switch {
		case m.system:
			request.System = strings.TrimPrefix(request.System+"\n"+m.Text, "\n")
		case m.Text != "" || len(m.Calls) > 0 || len(m.Results) > 0:
			request.Messages = append(request.Messages, m.Message)
		}
	}
	return request
}

// following returns the history after this step, for traces that state it only once.
func (s *step) following(request *wire.Request, answer *event.Answer) *wire.Request {
	const kept = 200 // so that a long trace does not grow with its square
	messages := slices.Clip(request.Messages[max(len(request.Messages)-kept, 0):])
	messages = append(messages, wire.Message{Role: wire.Assistant, Text: answer.Text, Calls: answer.Calls})
	for _, tool := range s.tools {
		call := tool.toolCall()
		content := tool.attributes.text("gen_ai.tool.call.result", "gen_ai.output", "output.value",
			"ai.toolCall.result", "traceloop.entity.output")
		messages = append(messages, wire.Message{
			Role: wire.User, Results: []wire.ToolResult{{ID: call.ID, Name: call.Name, Content: content}},
		})
	}
	return &wire.Request{System: request.System, Messages: messages}
}

func (s *span) toolCall() event.ToolCall {
	a := s.attributes
	return event.ToolCall{
		ID: a.text("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"),
		Name: cmp.Or(a.text("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"),
			strings.TrimPrefix(s.name, "execute_tool ")),
		Arguments: cmp.Or(a.text("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments",
			"input.value", "ai.toolCall.args",
			"gcp.vertex.agent.tool_call_args"), "{}"),
	}
}
