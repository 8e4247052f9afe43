package importer

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A step is one model call, and the tools that ran before the next.
type step struct {
	// layers are its spans, the innermost first: a framework's often wraps the SDK's.
	layers []*span
	// attempts are its HTTP requests, where those are traced. An SDK makes several when it retries.
	attempts []*span
	answer   *event.Answer
	tools    []*toolRun
	// claimed are the answer's calls that have a span, and untraced the runs of the others.
	claimed  map[event.ToolCall]bool
	untraced []*toolRun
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

// rebuildSteps adds each attempt at a model call as a Chat Completions exchange.
func (r *recording) rebuildSteps(steps []*step, add func(*span, exchange)) {
	history := new(wire.Request) // what the next request should hold
	for _, s := range steps {
		r.lack("the original requests and replies: a trace's model calls are rebuilt as OpenAI chat calls")
		own, request := s.layers[0], s.request()
		if len(request.Messages) == 0 {
			r.lack("prompts: turn on content capture in the instrumentation")
			if len(history.Messages) == 0 {
				history.Messages = []wire.Message{{Role: wire.User, Text: "(not in the trace: span " + own.id + ")"}}
			}
			request.System, request.Messages = history.System, history.Messages
		}
		asked, last := s.exchange(request), own
		for i, attempt := range s.attempts {
			if i == len(s.attempts)-1 && !attempt.requestFailed() {
				// The answer may go on after its request's span, which can end with the headers.
				last = new(*own)
				last.start = attempt.start
			} else if add(attempt, asked.failedAs(attempt, request)); i == len(s.attempts)-1 && (own.failed || own == attempt) {
				last = nil
			} else if i == len(s.attempts)-1 {
				last = new(*own)
				last.start = attempt.end
			}
		}
		switch {
		case last == nil:
		case own.failed:
			add(last, asked.failedAs(own, request))
		default:
			add(last, r.answered(asked, s, request))
			history = s.following(request)
		}
	}
}

// answered takes the tool calls from the tools that ran, if the trace has no content.
func (r *recording) answered(x exchange, s *step, request *wire.Request) exchange {
	if s.answer.Text == "" && len(s.answer.Calls) == 0 {
		for _, run := range s.tools {
			s.answer.Calls = append(s.answer.Calls, run.call)
		}
		if len(s.tools) == 0 && !s.layers[0].isOpen() {
			r.lack("answers: turn on content capture in the instrumentation")
		}
	}
	response, _ := wire.OpenAIChat.EncodeAnswer(request, s.answer) // it refuses only unfinished answers
	x.respond(response)
	x.traced = &tracing{final: s.isFinal()}
	return x
}

func (s *step) isFinal() bool {
	return len(s.answer.Calls)+len(s.tools) == 0 && !s.layers[0].failed && !s.layers[0].isOpen()
}

// opening is the first thing that the user said, if the trace has it.
func (s *step) opening() string { return firstText(s.request().Messages) }

func firstText(messages []wire.Message) string {
	if len(messages) == 0 {
		return ""
	}
	return messages[0].Text
}

// exchange rebuilds the step's request.
func (s *step) exchange(request *wire.Request) exchange {
	base := s.text("gen_ai.openai.api_base")
	if len(s.attempts) > 0 {
		address := s.attempts[0].url()
		base = address[:max(strings.Index(address, s.attempts[0].path()), 0)] + "/v1"
	}
	if !strings.HasPrefix(base, "http") {
		base = "https://" + cmp.Or(s.text("server.address"), "api.openai.com") + "/v1"
	}
	return exchange{
		method: http.MethodPost,
		url:    strings.TrimSuffix(base, "/") + "/chat/completions",
		request: message{
			header: http.Header{"Content-Type": {"application/json"}}, body: wire.OpenAIChat.EncodeRequest(request),
		},
	}
}

// failedAs returns the exchange with the failure of a span as its reply.
func (x exchange) failedAs(s *span, request *wire.Request) exchange {
	status, problem := s.failure()
	if status == 0 || s.role == httpSpan && s.namedStatus() == 0 {
		x.end = s.ending()
		return x
	}
	x.respond(wire.OpenAIChat.EncodeFailure(request, wire.Failure{Problem: problem, Status: status, Form: wire.WaitNone}))
	for name, values := range s.header("response") {
		if strings.HasPrefix(name, "Retry-After") {
			x.reply.header[name] = values
		}
	}
	return x
}

func (x *exchange) respond(response wire.Response) {
	x.status = response.Status
	x.reply = message{header: response.Header.Clone(), body: bytes.Join(response.Chunks, nil)}
}

func (s *step) request() *wire.Request {
	model := s.text("gen_ai.request.model", "llm.model_name", "ai.model.id", "gen_ai.response.model")
	request := &wire.Request{Model: cmp.Or(model, "unknown")}
	var messages []traced
	for _, layer := range s.layers {
		if len(messages) == 0 {
			var instructions traced
			instructions.readContent(layer.instructions())
			messages, request.System = layer.input(), instructions.Text
		}
		if len(request.Tools) == 0 {
			request.Tools = layer.tools()
		}
	}
	for _, m := range messages {
		switch {
		case m.offers != nil:
			request.Tools = append(request.Tools, *m.offers)
		case m.system:
			request.System = strings.TrimPrefix(request.System+"\n"+m.Text, "\n")
		case m.Text != "" || len(m.Calls) > 0 || len(m.Results) > 0:
			request.Messages = append(request.Messages, m.Message)
		}
	}
	return request
}

// following returns the history after this step, for traces that state it only once.
func (s *step) following(request *wire.Request) *wire.Request {
	const kept = 200 // so that a long trace does not grow with its square
	messages := slices.Clip(request.Messages[max(len(request.Messages)-kept, 0):])
	messages = append(messages, wire.Message{Role: wire.Assistant, Text: s.answer.Text, Calls: s.answer.Calls})
	for _, run := range s.tools {
		content, _ := run.span.result()
		messages = append(messages, wire.Message{
			Role: wire.User, Results: []wire.ToolResult{{ID: run.call.ID, Name: run.call.Name, Content: content}},
		})
	}
	return &wire.Request{System: request.System, Messages: messages}
}

// areChoices tells alternative answers, of which an agent takes one, from the parts of one answer.
func (s *step) areChoices(a, b traced) bool {
	count, _ := strconv.Atoi(cmp.Or(s.text("gen_ai.request.choice.count"),
		gjson.Get(s.text("llm.invocation_parameters"), "n").Raw))
	sameCall := func(x, y event.ToolCall) bool { return x.Name == y.Name && x.Arguments == y.Arguments }
	alike := slices.EqualFunc(a.Calls, b.Calls, sameCall) && (len(a.Calls) > 0 || a.Text != "" && a.Text == b.Text)
	return count > 1 || a.finish != "" && alike
}

func (s *step) readAnswer() {
	answer := &event.Answer{ID: cmp.Or(s.text("gen_ai.response.id"), s.layers[0].id), Finish: event.FinishStop}
	answer.Input, _ = strconv.Atoi(s.text("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens",
		"llm.token_count.prompt"))
	answer.Output, _ = strconv.Atoi(s.text("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens",
		"llm.token_count.completion"))
	finish := s.text("gen_ai.response.finish_reasons", "llm.finish_reason")
	for _, layer := range s.layers {
		if answer.Text != "" || len(answer.Calls) > 0 {
			break
		}
		output := layer.output()
		if len(output) > 1 && s.areChoices(output[0], output[1]) {
			output = output[:1]
		}
		if len(output) == 1 {
			finish, _, _ = strings.Cut(finish, ",") // there is a reason for each choice
		}
		for _, m := range output {
			answer.Text, answer.Calls, finish = answer.Text+m.Text, append(answer.Calls, m.Calls...), finish+m.finish
		}
	}
	if finish = strings.ToLower(finish); containsAny(finish, "length", "max_tokens") {
		answer.Finish = event.FinishLength
	} else if strings.Contains(finish, "filter") {
		answer.Finish = event.FinishFiltered
	}
	s.answer = answer
}
