package importer

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// exchange rebuilds the step's request, and its reply if that was an error.
func (s *step) exchange(request *wire.Request) exchange {
	own := s.layers[0]
	base := s.text("gen_ai.openai.api_base")
	if !strings.HasPrefix(base, "http") {
		base = "https://" + cmp.Or(s.text("server.address"), "api.openai.com") + "/v1"
	}
	x := exchange{
		method: http.MethodPost,
		url:    strings.TrimSuffix(base, "/") + "/chat/completions",
		request: message{
			header: http.Header{"Content-Type": {"application/json"}}, body: wire.OpenAIChat.EncodeRequest(request),
		},
		start:        own.start,
		duration:     own.end.Sub(own.start),
		conversation: cmp.Or(s.text("gen_ai.conversation.id", "session.id"), own.id.trace, "trace"),
		rebuilt:      true,
	}
	if status, problem := own.failure(); own.failed && status != 0 {
		x.respond(wire.OpenAIChat.EncodeFailure(request,
			wire.Failure{Problem: problem, Status: status, Form: wire.WaitNone}))
	}
	return x
}

func (x *exchange) respond(response wire.Response) {
	x.status = response.Status
	x.reply = message{header: response.Header.Clone(), body: bytes.Join(response.Chunks, nil)}
}

// statusInMessage finds a number that is given as a status: "429 Too Many Requests", "Error code: 429",
// `POST "https://...": 429`, "[429 Too Many...". Any other may be a limit, a count or a time.
var statusInMessage = regexp.MustCompile(
	`(?:^|\[|\(|": |(?:status|code|error|http)\W{0,4})(\d{3})\b(?:[^.,\d]|[.,]\D|.?$)|` +
		`\b(\d{3}) (?:bad |unauthorized|forbidden|not found|too many|internal server|service unavailable|gateway)`)

// failure returns the status that a failed span names or implies, or 0 for a
// connection that broke or timed out.
func (s *span) failure() (int, wire.Problem) {
	a := s.attributes
	kind := a.text("http.response.status_code") + " " + a.text("error.type") + " " + a.text("exception.type")
	message := strings.ToLower(a.text("exception.message"))
	text := strings.ToLower(kind) + " " + message
	words := strings.FieldsFunc(kind, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	for _, found := range statusInMessage.FindAllStringSubmatch(message, -1) {
		words = append(words, found[1]+found[2])
	}
	status := http.StatusInternalServerError
	switch i := slices.IndexFunc(words, isErrorStatus); {
	case i >= 0:
		status, _ = strconv.Atoi(words[i])
	case containsAny(text, "ratelimit", "rate limit", "rate_limit"):
		status = http.StatusTooManyRequests
	case containsAny(text, "timeout", "timed out", "connect"):
		return 0, ""
	}
	switch {
	case strings.Contains(text, "insufficient_quota"):
		return http.StatusTooManyRequests, wire.QuotaExhausted
	case status == http.StatusTooManyRequests:
		return status, wire.RateLimited
	case status == http.StatusUnauthorized:
		return status, wire.Unauthorized
	case status < http.StatusInternalServerError:
		return status, wire.BadRequest
	default:
		return status, wire.ServerError
	}
}

// isErrorStatus is true of a known status, so not of port 443.
func isErrorStatus(word string) bool {
	const overloaded = 529 // Anthropic's
	status, _ := strconv.Atoi(word)
	return status >= http.StatusBadRequest && http.StatusText(status) != "" || status == overloaded
}

// areChoices tells alternative answers, of which an agent takes one, from the parts of one answer.
func (s *step) areChoices(a, b traced) bool {
	count, _ := strconv.Atoi(cmp.Or(s.text("gen_ai.request.choice.count"),
		gjson.Get(s.text("llm.invocation_parameters"), "n").Raw))
	sameCall := func(x, y event.ToolCall) bool { return x.Name == y.Name && x.Arguments == y.Arguments }
	alike := slices.EqualFunc(a.Calls, b.Calls, sameCall) && (len(a.Calls) > 0 || a.Text != "" && a.Text == b.Text)
	return count > 1 || a.finish != "" && alike
}

// answer takes the tool calls from the tools that ran, if the trace has no content.
func (s *step) answer() *event.Answer {
	answer := &event.Answer{ID: cmp.Or(s.text("gen_ai.response.id"), s.layers[0].id.span), Finish: event.FinishStop}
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
	if answer.Text == "" && len(answer.Calls) == 0 {
		for _, tool := range s.tools {
			// Google's ADK adds a span for "(merged tools)"
			if call := tool.toolCall(); !strings.HasPrefix(call.Name, "(") {
				answer.Calls = append(answer.Calls, call)
			}
		}
	}
	if finish = strings.ToLower(finish); containsAny(finish, "length", "max_tokens") {
		answer.Finish = event.FinishLength
	} else if strings.Contains(finish, "filter") {
		answer.Finish = event.FinishFiltered
	}
	return answer
}
