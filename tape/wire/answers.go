package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Answers links a request to the answer that it continues, by recognising that
// answer in its history. Frameworks rewrite arguments, so those play no part.
type Answers[T any] map[answerKey]*T

// An answerKey is a call's id, a tool's name or a text. Each may come up in
// several conversations, so it is also kept with the history that it follows.
type answerKey struct {
	kind, text string
	Place
}

// A Place tells histories apart by how they open, and by how often the model has spoken.
type Place struct {
	opening string
	answers int
}

// PlaceAfter is the place of the answer to a history.
func PlaceAfter(history []Message) (p Place) {
	for _, message := range history {
		if message.Role == Assistant {
			p.answers++
		} else if p.answers == 0 {
			p.opening = message.Text
		}
	}
	return p
}

// Add keeps a value under an answer.
func (a Answers[T]) Add(at Place, answer *event.Answer, value *T) {
	keep := func(kind, text string) {
		a[answerKey{kind, text, at}] = value
		a[answerKey{kind: kind, text: text}] = value
	}
	for _, call := range answer.Calls {
		if call.ID != "" {
			keep("id", call.ID)
		} else {
			keep("name", call.Name) // whatever id the client makes up for it
		}
	}
	if text := strings.TrimSpace(answer.Text); text != "" {
		keep("text", text)
	}
}

// Find returns the value of the last answer in a history, or nil, and the messages since that answer.
func (a Answers[T]) Find(history []Message) (value *T, since []Message) {
	at := lastAnswer(history)
	if at < 0 {
		return nil, history
	}
	place := PlaceAfter(history[:at])
	find := func(kind, text string) *T {
		return cmp.Or(a[answerKey{kind, text, place}], a[answerKey{kind: kind, text: text}])
	}
	calls := history[at].Calls
	if len(calls) == 0 {
		return find("text", strings.TrimSpace(history[at].Text)), history[at+1:]
	}
	last := calls[len(calls)-1]
	return cmp.Or(find("id", last.ID), find("name", last.Name)), history[at+1:]
}

// FindResult finds the result of one of an answer's calls: by id or, without one, by name and order.
func FindResult(calls []event.ToolCall, position int, later []Message) (_ ToolResult, found bool) {
	call, namesakes := calls[position], 0
	for _, earlier := range calls[:position] {
		if earlier.Name == call.Name {
			namesakes++
		}
	}
	for _, message := range later {
		for _, result := range message.Results {
			if call.ID != "" && result.ID != "" {
				if result.ID == call.ID {
					return result, true
				}
			} else if result.Name == call.Name {
				if namesakes--; namesakes < 0 {
					return result, true
				}
			}
		}
	}
	return ToolResult{}, false
}

// Prompt is what the request adds since the model last spoke.
func (r *Request) Prompt() string {
	var prompt strings.Builder
	prompt.WriteString(r.System)
	for _, message := range r.Messages[lastAnswer(r.Messages)+1:] {
		prompt.WriteString("\n" + message.Text)
	}
	for _, tool := range r.Tools {
		prompt.WriteString("\n" + tool.Name)
	}
	return prompt.String()
}

// LastMessage is the latest text that the user has added since the model last spoke, or "".
func (r *Request) LastMessage() string {
	for _, message := range slices.Backward(r.Messages[lastAnswer(r.Messages)+1:]) {
		if text := strings.TrimSpace(message.Text); text != "" {
			return text
		}
	}
	return ""
}

// UserText joins what the user's side says in the request.
func (r *Request) UserText() string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == User && message.Text != "" {
			texts = append(texts, message.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// lastAnswer finds the model's last message that says anything, or returns -1.
func lastAnswer(messages []Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == Assistant && (len(m.Calls) > 0 || strings.TrimSpace(m.Text) != "") {
			return i
		}
	}
	return -1
}

// Offers reports whether the request lists a tool.
func (r *Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool Tool) bool { return tool.Name == name })
}
