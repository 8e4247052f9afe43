package importer

import (
	"maps"
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/wire"
)

// maxWaiting bounds how many conversations one tool call is compared with.
const maxWaiting = 64

type conversation struct {
	name     string
	begun    bool // its task is on the tape
	answered bool
	issued   []*issuer.Call // by its last answer
	// last is how a trace's last call in it left things.
	last standing
}

// A sorter tells conversations apart, from their calls in the order of time.
type sorter struct {
	unnamed   int
	byName    map[string]*conversation // as the file names them
	byAnswer  wire.Answers[conversation]
	byOpening map[string]*conversation
	// earlier holds the answers from before the last [sorter.forget].
	earlier wire.Answers[conversation]
	waiting []*conversation // for their tools, the latest last
	latest  *conversation
	// unclaimed holds the tool calls made before any model call.
	unclaimed *conversation
}

func newSorter() *sorter {
	return &sorter{
		byName: map[string]*conversation{}, byAnswer: wire.Answers[conversation]{},
		byOpening: map[string]*conversation{},
	}
}

func (s *sorter) begin() *conversation {
	c := s.unclaimed
	if s.unclaimed = nil; c == nil {
		s.unnamed++
		c = &conversation{name: "conversation-" + strconv.Itoa(s.unnamed)}
	}
	return c
}

// place returns the conversation that a described request belongs to.
func (s *sorter) place(c *call) *conversation {
	switch {
	case c.from.traced != nil:
		return c.from.traced.conversation
	case c.Model != nil:
		s.latest = s.continued(c.Model)
		s.waiting = slices.DeleteFunc(s.waiting, func(w *conversation) bool { return w == s.latest })
		return s.latest
	case s.latest == nil:
		s.latest = s.begin()
		s.unclaimed = s.latest
	}
	return s.owner(c.Request)
}

// continued goes by the last answer in the history, and failing that by the
// first message. A first message that was answered before begins a new conversation.
func (s *sorter) continued(request *wire.Request) *conversation {
	if c, _ := s.byAnswer.Find(request.Messages); c != nil {
		return c
	}
	if c, _ := s.earlier.Find(request.Messages); c != nil {
		return c
	}
	opening := ""
	if len(request.Messages) > 0 {
		opening = request.Messages[0].Text
	}
	c := s.byOpening[opening]
	if c == nil || c.answered && len(request.Messages) <= 1 {
		c = s.begin()
		s.byOpening[opening] = c
	}
	return c
}

// hear takes in a model's whole answer.
func (s *sorter) hear(asked *call, answer *event.Answer) {
	c := asked.conversation
	c.answered, c.issued = true, nil
	if asked.Model == nil {
		return
	}
	for _, call := range answer.Calls {
		c.issued = append(c.issued, &issuer.Call{ToolCall: call})
	}
	s.byAnswer.Add(wire.PlaceAfter(asked.Model.Messages), answer, c)
	if len(answer.Calls) > 0 {
		s.waiting = append(s.waiting[max(len(s.waiting)-maxWaiting, 0):], c)
	}
}

// owner picks the waiting conversation whose tool calls the request is most
// like, and of equals the latest.
func (s *sorter) owner(request *event.Request) *conversation {
	if len(s.waiting) == 0 {
		return s.latest
	}
	if len(s.waiting) == 1 {
		return s.waiting[0]
	}
	var calls []*issuer.Call
	var owners []*conversation
	for _, c := range slices.Backward(s.waiting) {
		for _, issued := range c.issued {
			calls, owners = append(calls, issued), append(owners, c)
		}
	}
	if len(calls) == 0 {
		return s.latest
	}
	i, _ := issuer.Of(calls, request, nil)
	return owners[max(i, 0)]
}

// forget keeps the memory of a long file flat. A conversation that is silent through two calls of it begins anew.
func (s *sorter) forget() {
	s.earlier, s.byAnswer = s.byAnswer, wire.Answers[conversation]{}
	maps.DeleteFunc(s.byOpening, func(_ string, c *conversation) bool { return c.answered })
}

func (s *sorter) nameIfAlone() {
	if s.unnamed == 1 && s.latest != nil {
		s.latest.name = "main"
	}
}
