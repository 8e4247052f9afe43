package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// maxWaiting bounds how many conversations one tool call is compared with.
const maxWaiting = 64

type conversation struct {
	name     string
	opening  string
	answered bool
	issued   []event.ToolCall // by its last answer
}

// A turn is one answer, as it comes back in the history of later requests.
type turn struct{ opening, said string }

// A sorter tells conversations apart, from their calls in the order of time.
type sorter struct {
	all     []*conversation
	byName  map[string]*conversation // as the file names them
	byTurn  map[turn]*conversation
	waiting []*conversation // for their tools, the latest last
	latest  *conversation
	// unclaimed holds the tool calls made before any model call.
	unclaimed *conversation
}

func newSorter() *sorter {
	return &sorter{byName: map[string]*conversation{}, byTurn: map[turn]*conversation{}}
}

func (s *sorter) begin(opening string) *conversation {
	c := s.unclaimed
	if s.unclaimed = nil; c == nil {
		c = &conversation{}
		s.all = append(s.all, c)
	}
	c.opening = opening
	return c
}

// place returns the conversation that a described request belongs to.
func (s *sorter) place(c *call) *conversation {
	switch name := c.from.conversation; {
	case name != "":
		if s.byName[name] == nil {
			s.byName[name] = s.begin("")
		}
		return s.byName[name]
	case c.Model != nil:
		s.latest = s.continued(c.Model)
		s.waiting = slices.DeleteFunc(s.waiting, func(w *conversation) bool { return w == s.latest })
		return s.latest
	case s.latest == nil:
		s.latest = s.begin("")
		s.unclaimed = s.latest
	}
	return s.issuer(c.Request)
}

// continued goes by the last answer in the history, and failing that by the
// first message. A first message that was answered before begins a new conversation.
func (s *sorter) continued(request *wire.Request) *conversation {
	opening := ""
	if len(request.Messages) > 0 {
		opening = request.Messages[0].Text
	}
	for _, message := range slices.Backward(request.Messages) {
		if message.Role != wire.Assistant {
			continue
		}
		last := said(message.Text, message.Calls)
		for _, key := range []turn{{opening, last}, {said: last}} {
			if c := s.byTurn[key]; c != nil {
				return c
			}
		}
		break
	}
	c := s.byTurn[turn{opening: opening}]
	if c == nil || c.answered && len(request.Messages) <= 1 {
		c = s.begin(opening)
		s.byTurn[turn{opening: opening}] = c
	}
	return c
}

// said identifies an answer. Frameworks rewrite arguments, but keep ids.
func said(text string, calls []event.ToolCall) string {
	if len(calls) == 0 {
		return "text " + strings.TrimSpace(text)
	}
	return "call " + calls[0].ID + " " + calls[0].Name
}

// hear takes in a model's whole answer.
func (s *sorter) hear(c *conversation, answer *event.Answer) {
	c.answered, c.issued = true, answer.Calls
	last := said(answer.Text, answer.Calls)
	s.byTurn[turn{c.opening, last}], s.byTurn[turn{said: last}] = c, c
	if len(answer.Calls) > 0 {
		s.waiting = append(s.waiting[max(len(s.waiting)-maxWaiting, 0):], c)
	}
}

// issuer picks the waiting conversation whose tool calls the request is most
// like, and of equals the latest.
func (s *sorter) issuer(request *event.Request) *conversation {
	if len(s.waiting) == 0 {
		return s.latest
	}
	best, most := s.waiting[len(s.waiting)-1], 0
	if len(s.waiting) == 1 {
		return best
	}
	sent := request.URL + string(request.Body)
	for _, c := range slices.Backward(s.waiting) {
		for _, issued := range c.issued {
			if score := likeness(issued, sent); score > most {
				best, most = c, score
			}
		}
	}
	return best
}

// likeness counts the bytes of a tool call's name and values that were sent.
func likeness(issued event.ToolCall, sent string) (score int) {
	words := []string{issued.Name}
	for _, value := range gjson.Parse(issued.Arguments).ForEach {
		words = append(words, value.String())
	}
	for _, word := range words {
		if strings.Contains(sent, word) {
			score += len(word)
		}
	}
	return score
}

func (s *sorter) nameAll() {
	for i, c := range s.all {
		c.name = "conversation-" + strconv.Itoa(i+1)
	}
	if len(s.all) == 1 {
		s.all[0].name = "main"
	}
}
