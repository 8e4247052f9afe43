package importer

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxAncestors bounds the walk up a trace, whose parents may form a loop.
const maxAncestors = 64

// A span is one of any format. A reader puts what it has under OpenTelemetry's attributes, and
// an input and an output of no set shape under OpenInference's input.value and output.value.
type span struct {
	trace, id, parentID string
	name                string
	// end is zero if it was still open when it was exported.
	start, end time.Time
	failed     bool
	// serves means that it answers a request or takes a message, so that its parent is another program's.
	serves     bool
	attributes attributes
	events     []spanEvent
	// isLog marks one that only holds further events of the span with its id.
	isLog bool

	// The rest is the same for all formats.
	parent  *span
	process *process
	role    role
	size    int32
}

type spanEvent struct {
	name       string
	attributes attributes
}

// A role is the part that a span plays in an agent's work.
type role int

const (
	otherSpan role = iota
	modelSpan
	toolSpan
	httpSpan
	databaseSpan
)

func newSpan(at place, id, parentID string) *span {
	if strings.Trim(parentID, "0") == "" {
		parentID = ""
	}
	return &span{trace: at.trace, id: id, parentID: parentID, start: at.start, end: at.end}
}

func isServing(kind string) bool { return containsAny(strings.ToLower(kind), "server", "consumer") }

func (s *span) addEvents(list gjson.Result) {
	for _, e := range list.ForEach {
		s.add(e.Get("name").Str, readAttributes(e.Get("attributes")))
	}
}

// add takes in an event. Some hold what would otherwise be attributes of the span.
func (s *span) add(name string, fields attributes) {
	switch name {
	case "exception", "gen_ai.content.prompt", "gen_ai.content.completion", "gen_ai.client.inference.operation.details":
		s.attributes.fill(fields)
	default:
		s.events = append(s.events, spanEvent{name, fields})
	}
}

// merge takes in another record of the span. Langfuse lists each in brief too, and LangSmith's SDK sends its start and its end apart.
func (s *span) merge(other *span) {
	if s.isOpen() && !other.isOpen() || s.isOpen() == other.isOpen() && other.size > s.size {
		*s, *other = *other, *s
	}
	s.attributes.fill(other.attributes)
}

func (s *span) isOpen() bool { return s.end.IsZero() && !s.start.IsZero() }

func (s *span) duration() time.Duration {
	if s.end.IsZero() {
		return 0
	}
	return s.end.Sub(s.start)
}

// ancestors yields its parent first.
func (s *span) ancestors() iter.Seq[*span] {
	return func(yield func(*span) bool) {
		p := s.parent
		for n := 0; p != nil && p != s && n < maxAncestors && yield(p); n++ {
			p = p.parent
		}
	}
}

func (s *span) findRole() role {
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
	switch {
	case s.serves:
	case a.text("db.system.name", "db.system") != "":
		return databaseSpan
	case s.method() != "" && s.url() != "" && !a.has("http.route"):
		return httpSpan
	}
	return otherSpan
}

// session returns the conversation that the span itself names, if any.
func (s *span) session() string {
	a := s.attributes
	return cmp.Or(a.text("session.id", "langfuse.session.id", "ai.telemetry.metadata.sessionId",
		"langsmith.metadata.session_id", "traceloop.association.properties.session_id", "gen_ai.conversation.id",
		"thread_id", "langsmith.metadata.thread_id", "traceloop.association.properties.thread_id"),
		first(unquote(a["metadata"]), "session_id", "thread_id").String())
}
