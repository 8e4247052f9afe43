package importer

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// toolWire is that of a call which is known only by its tool's span.
const toolWire = "span"

func (s *span) toolCall() event.ToolCall {
	a := s.attributes
	return event.ToolCall{
		ID: cmp.Or(a.text("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"),
			first(s.toolMessage(), "tool_call_id").Str),
		Name: cmp.Or(a.text("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"),
			strings.TrimPrefix(s.name, "execute_tool "), "tool"),
		Arguments: cmp.Or(a.text("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments",
			"ai.toolCall.args", "ai.toolCall.input", "gcp.vertex.agent.tool_call_args", "input.value",
			"traceloop.entity.input"), "{}"),
	}
}

func (s *span) rawResult() gjson.Result {
	return unquote(s.attributes.first("gen_ai.tool.call.result", "tool_response", "gen_ai.output", "ai.toolCall.result",
		"ai.toolCall.output", "output.value", "gcp.vertex.agent.tool_response", "traceloop.entity.output"))
}

// toolMessage returns a result that is one of LangChain's messages.
func (s *span) toolMessage() gjson.Result {
	if message := langChainFields(s.rawResult()); first(message, "tool_call_id").Exists() {
		return message
	}
	return gjson.Result{}
}

// errorText matches the start of what frameworks give the model in place of an error that they caught.
var errorText = regexp.MustCompile(`^(?i:error\b|an error occurred while running the tool)`)

// result returns what a tool gave, and whether it failed, which it may say only there.
func (s *span) result() (text string, failed bool) {
	result := s.rawResult()
	if message := s.toolMessage(); message.Exists() {
		result, failed = unquote(message.Get("content")), message.Get("status").Str == "error"
	}
	problem := first(result, "error", "isError", "is_error")
	failed = failed || s.failed || errorText.MatchString(result.Str) || problem.Type != gjson.False && problem.String() != ""
	if s.failed {
		return cmp.Or(result.String(), s.attributes.text("exception.message")), true
	}
	return result.String(), failed
}

// claim returns the call in the step's answer that a tool's span carries out. Spans
// often lack its id, or have its arguments in a wrapper or as Python prints them.
func (s *step) claim(ran event.ToolCall) event.ToolCall {
	isOpen := func(call event.ToolCall) bool { return call.Name == ran.Name && !s.claimed[call] }
	fits := func(call event.ToolCall) bool {
		return call.Name == ran.Name && !slices.ContainsFunc(match.JSONValues(call.Arguments), func(v match.Value) bool {
			return !strings.Contains(ran.Arguments, v.Text)
		})
	}
	for _, isIt := range []func(event.ToolCall) bool{
		func(call event.ToolCall) bool { return call.ID != "" && call.ID == ran.ID },
		func(call event.ToolCall) bool { return isOpen(call) && fits(call) },
		fits,
		isOpen,
	} {
		if i := slices.IndexFunc(s.answer.Calls, isIt); i >= 0 {
			if s.claimed == nil {
				s.claimed = map[event.ToolCall]bool{}
			}
			s.claimed[s.answer.Calls[i]] = true
			return s.answer.Calls[i]
		}
	}
	return ran
}

func (s *step) unclaimed() []event.ToolCall {
	return slices.DeleteFunc(slices.Clone(s.answer.Calls), func(call event.ToolCall) bool { return s.claimed[call] })
}

// stringsIn lists the values of JSON that are long enough to tell one call from another.
func stringsIn(json string) (values []string) {
	const shortest = 3
	for _, v := range match.JSONValues(json) {
		if len(v.Text) >= shortest {
			values = append(values, v.Text)
		}
	}
	return values
}

// rebuildTools adds the exchanges of all that is no model call.
func rebuildTools(w *work, add func(*span, exchange)) {
	for _, run := range append(w.tools, &toolRun{requests: w.own}) {
		made := rebuildRequests(run)
		if run.span != nil && len(made) == 0 && !w.holds[run.span] {
			add(run.span, run.exchange())
		}
		if run.span != nil && len(made) > 0 {
			run.conclude(made)
		}
		for _, m := range made {
			add(m.span, m.exchange)
		}
	}
}

// A made request is a span and its exchange.
type made struct {
	span *span
	exchange
}

func rebuildRequests(run *toolRun) (all []made) {
	var transaction []int // the writes among all that await a commit
	for _, s := range run.requests {
		var x exchange
		if s.role == httpSpan {
			x = s.httpExchange(run.call.Arguments)
		} else if x = s.databaseExchange(run.call.Arguments); x.traced == nil {
			if s.endTransaction(all, transaction) {
				transaction = nil
			}
			continue
		} else if x.traced.facts.Writes() {
			transaction = append(transaction, len(all))
		} else if run.call.Name == "" {
			continue // the agent reads its own state
		}
		x.traced.parent, x.traced.inTool = run.call.ID, run.call.Name != ""
		all = append(all, made{s, x})
	}
	return all
}

// conclude gives the tool's end to its last request. A tool can fail though each of them worked.
func (run *toolRun) conclude(all []made) {
	if slices.ContainsFunc(all, func(m made) bool { return m.traced.failed }) {
		return
	}
	if _, failed := run.span.result(); failed {
		all[len(all)-1].traced.failed = true
	}
}

// exchange makes a call of the tool itself. Unless its name says that it reads, it is taken to write.
func (run *toolRun) exchange() exchange {
	name := run.call.Name
	result, failed := run.span.result()
	x := exchange{
		request: message{body: []byte(run.call.Arguments)}, reply: message{body: []byte(result)}, end: event.Whole,
		traced: &tracing{
			facts: &event.Request{
				Peer: event.Tool, Wire: toolWire, Name: name, Class: classify.ToolClass(name), Resource: name,
				URL: "tool://" + url.PathEscape(name),
			},
			parent: run.call.ID, inTool: true, failed: failed, effect: event.Applied, decided: true,
		},
	}
	if !failed {
		x.status = http.StatusOK
		return x
	}
	// Its status is that of its last request, if its error names one.
	cause := span{attributes: attributes{"exception.message": textValue(result)}}
	cause.attributes.fill(run.span.attributes)
	x.traced.decided = false
	if x.status = cause.namedStatus(); x.status == 0 {
		x.end = cause.ending()
	}
	return x
}
