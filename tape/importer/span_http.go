package importer

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// With no body to go by, the ends of their paths have to tell model calls, and a provider's other reads.
var (
	modelPath = regexp.MustCompile(`(/chat/completions|/v1/(responses|completions)|/openai/responses|` +
		`:(stream)?[gG]enerateContent|:(streamR|r)awPredict|/model/.+/(converse|invoke)[a-z-]*)$`)
	providerReadPath = regexp.MustCompile(`(/embeddings|/moderations|/rerank|/count_tokens|:countTokens|[eE]mbedContents?)$`)
)

func (s *span) method() string {
	return strings.ToUpper(s.attributes.text("http.request.method_original", "http.request.method", "http.method"))
}

func (s *span) url() string {
	a := s.attributes
	if whole := a.text("url.full", "http.url"); whole != "" {
		return whole
	}
	host := a.text("server.address", "net.peer.name", "http.host")
	if host == "" {
		return ""
	}
	if port := a.text("server.port", "net.peer.port"); port != "" && port != "443" && port != "80" && !strings.Contains(host, ":") {
		host += ":" + port
	}
	return cmp.Or(a.text("url.scheme", "http.scheme"), "https") + "://" + host + a.text("url.path", "http.target")
}

func (s *span) path() string {
	_, path, _ := scan.SplitURL(s.url())
	return strings.TrimSuffix(path, "/")
}

func (s *span) status() int {
	status, _ := strconv.Atoi(s.attributes.text("http.response.status_code", "http.status_code"))
	return status
}

func (s *span) asksModel() bool {
	if s.role != httpSpan || s.method() != http.MethodPost {
		return false
	}
	// Other services have a /v1/messages too.
	if path := s.path(); strings.HasSuffix(path, "/v1/messages") {
		return s.parent != nil && s.parent.role == modelSpan ||
			strings.Contains(strings.ToLower(s.url()+s.userAgent()), "anthropic")
	}
	return modelPath.MatchString(s.path())
}

func (s *span) isMCP() bool { return s.role == httpSpan && strings.HasSuffix(s.path(), "/mcp") }

func (s *span) isTelemetry() bool { return s.role == httpSpan && classify.IsTelemetry(s.httpRequest()) }

func (s *span) userAgent() string { return s.attributes.text("user_agent.original", "http.user_agent") }

// header returns those that the instrumentation was told to capture, of a "request" or a "response".
func (s *span) header(side string) http.Header {
	header := http.Header{}
	for name, values := range s.attributes.under("http." + side + ".header.") {
		for _, value := range unquote(values).Array() {
			header.Add(strings.ReplaceAll(name, "_", "-"), value.String())
		}
	}
	return header
}

func (s *span) httpRequest() *event.Request {
	request := &event.Request{
		Method: s.method(), URL: s.url(), Header: s.header("request"), Guess: &event.Doubt{Code: event.CodeTracedCall},
	}
	if agent := s.userAgent(); agent != "" {
		request.Header.Set("User-Agent", agent)
	}
	return request
}

// httpExchange lets the arguments of the request's tool stand for its body.
func (s *span) httpExchange(arguments string) exchange {
	request := s.httpRequest()
	x := exchange{
		status: s.status(), request: message{header: request.Header}, reply: message{header: s.header("response")},
		traced: &tracing{facts: request, onlyReads: providerReadPath.MatchString(s.path())},
	}
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		x.request.body = []byte(arguments)
	}
	if x.status == 0 && s.failed {
		x.status = s.namedStatus()
	}
	if x.status == 0 {
		x.end = s.ending()
	}
	x.traced.failed = s.failed || x.status == 0 || x.status >= http.StatusBadRequest
	return x
}
