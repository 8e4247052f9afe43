package touch

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Marks are the texts by which a file shows what it holds of a run. The zero value is ready.
type Marks struct {
	mu     sync.Mutex
	asked  bool
	prompt []string
	answer []string // the last one
	ids    []string
	tools  []string
	values []string
}

// plainWords come through any escaping or wrapping as they are.
var plainWords = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9 ,.]{11,39}`)

// messageKeys are what a framework calls the parts of a tool call.
var messageKeys = []string{"arguments", "args", "input", "role"}

// Observe takes the run's next event.
func (m *Marks) Observe(e *event.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e.Request != nil && e.Request.Peer == event.Model && !m.asked {
		m.asked = true
		m.notePrompt(e.Request)
	}
	if e.Reply == nil || e.Reply.Answer == nil {
		return
	}
	m.answer = plainWords.FindAllString(e.Reply.Answer.Text, 1)
	for _, call := range e.Reply.Answer.Calls {
		m.tools = append(m.tools, call.Name)
		if len(call.ID) >= len("call_1") {
			m.ids = append(m.ids, call.ID)
		}
		m.noteValues(gjson.Parse(call.Arguments))
	}
}

func (m *Marks) notePrompt(request *event.Request) {
	if decoded, ok := wire.Recognize(request.URL, request.Body); ok {
		for _, message := range decoded.Messages {
			if message.Role == wire.User {
				m.prompt = plainWords.FindAllString(message.Text, 1)
			}
		}
	}
}

func (m *Marks) noteValues(value gjson.Result) {
	const shortest = 3 // anything shorter turns up by chance
	if value.Type == gjson.JSON {
		value.ForEach(func(_, child gjson.Result) bool {
			m.noteValues(child)
			return true
		})
	} else if text := value.String(); len(text) >= shortest && !value.IsBool() {
		m.values = append(m.values, text)
	}
}

// In says what a file's contents hold.
func (m *Marks) In(contents []byte) (held []event.Holding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	holds := func(text string) bool { return bytes.Contains(contents, []byte(text)) }
	hasAny := func(texts []string) bool { return slices.ContainsFunc(texts, holds) }
	if hasAny(m.prompt) || hasAny(m.ids) && hasAny(messageKeys) {
		held = append(held, event.HoldsConversation)
	}
	if hasAny(m.answer) {
		held = append(held, event.HoldsAnswer)
	}
	if len(m.tools) > 0 && !slices.ContainsFunc(m.tools, func(name string) bool { return !holds(name) }) {
		held = append(held, event.HoldsToolNames)
	}
	if hasAny(m.values) {
		held = append(held, event.HoldsArguments)
	}
	return held
}
