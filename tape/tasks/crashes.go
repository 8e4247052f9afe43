package tasks

import (
	"hash/maphash"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// crashes finds where an agent died and was started again. Few sources say so. It shows as
// work that stops in the middle of a turn, and is then done over.
type crashes struct {
	// inferred is false for a played tape, which names each of its starts.
	inferred bool
	rules    tape.Rules
	matcher  *match.Matcher
}

// progress is how far a task has got. Texts are kept as hashes.
type progress struct {
	// opening is what the user first asked, and firstStep is that together with the model's first tool calls.
	opening, firstStep uint64
	answers            int
	// midTurn means that the model has asked for tools, and has not given its answer since.
	midTurn bool
	// acted means that a tool has been called since the model last spoke.
	acted bool
	// restarted means that the tape says so, and that no request has come since.
	restarted bool
	// answered holds the histories that the model has answered in this turn.
	answered []uint64
	writes   []write
}

// A write is one that may have landed.
type write struct {
	name, key string
	intent    uint64
	restarts  int // of its task, before it
	// toolCall is the id of the one that made it, if it is known only from a trace.
	toolCall string
}

var seed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(seed, text) | 1 }

func newCrashes(header *tape.Header) crashes {
	matcher, err := match.New(header.Rules.Ignore)
	if err != nil {
		matcher = new(match.Matcher) // ignoring less can only hide a repeat
	}
	return crashes{inferred: header.Source != tape.Played, rules: header.Rules, matcher: matcher}
}

// history is the same for a model call that is made over again, whatever the time in its system prompt.
func (c *call) history() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	h.WriteString(c.model.Previous)
	for _, message := range c.model.Messages {
		h.WriteString("\x00" + message.Text)
		for _, result := range message.Results {
			h.WriteString("\x01" + result.ID + result.Content)
		}
	}
	return h.Sum64()
}

func (s *crashes) requested(c *call, e *event.Event) {
	t := c.task
	doneOver := false
	if s.inferred && c.model != nil {
		// To ask the last question again at once is only to reject its answer.
		i := slices.Index(t.answered, c.history())
		doneOver = i >= 0 && (t.acted || t.answered[len(t.answered)-1] != t.answered[i])
	}
	if t.restarted || t.midTurn && doneOver {
		t.Restarts, t.answered = append(t.Restarts, e.N), nil
	}
	t.restarted = false
	t.acted = t.acted || c.request.Peer != event.Model
}

func (s *crashes) replied(c *call, reply *event.Reply) {
	t, answer := c.task, reply.Answer
	if answer == nil || reply.Failed || c.request.Peer != event.Model {
		return
	}
	t.answers++
	if t.midTurn, t.acted = len(answer.Calls) > 0, false; !t.midTurn {
		t.answered = nil
		return
	}
	if s.inferred && c.model != nil {
		t.answered = append(t.answered, c.history())
	}
	if t.firstStep == 0 {
		t.firstStep = t.opening ^ hash(answer.Calls[0].Name+answer.Calls[0].Arguments)<<1
	}
}

func (s *crashes) landed(c *call, outcome *event.Outcome) {
	r, t := c.request, c.task
	mayHaveLanded := outcome.Effect == event.Applied || outcome.Effect == event.Unknown
	if !s.inferred || !mayHaveLanded || r.Class != event.Write || r.Peer != event.Tool {
		return
	}
	tool := s.rules.Tool(r)
	w := write{name: r.Name, key: tool.Key(r), intent: hash(s.matcher.Intent(r, tool)), restarts: len(t.Restarts)}
	if r.IsTraced() {
		w.toolCall = r.Parent
	}
	if w.restarts > 0 {
		t.noteRedone(w, t.writes[:slices.IndexFunc(append(t.writes, w), w.inSameStart)])
	}
	t.writes = append(t.writes, w)
}

func (w write) inSameStart(other write) bool { return other.restarts == w.restarts }

func (t *Task) noteRedone(again write, earlier []write) {
	repeats := func(w write) bool { return w.intent == again.intent && (w.key == "" || w.key != again.key) }
	if !slices.Contains(t.Redone, again.name) && slices.ContainsFunc(earlier, repeats) {
		t.Redone = append(t.Redone, again.name)
	}
}

// link ties a task to the latest earlier one that opened alike, made the same first
// tool call, and stopped in the middle of a turn with less done.
func (s *crashes) link(all []*Task) {
	stopped := map[uint64]*Task{}
	for _, t := range all {
		if !s.inferred || t.firstStep == 0 {
			continue
		}
		cut := stopped[t.firstStep]
		if cut != nil && cut.last < t.first && (!t.midTurn || t.answers > cut.answers) {
			t.Resumes, cut.ResumedBy = cut, t
			t.Restarts = slices.Insert(t.Restarts, 0, t.first)
			for _, w := range t.writes {
				t.noteRedone(w, cut.writes)
			}
			delete(stopped, t.firstStep)
		}
		if t.midTurn {
			stopped[t.firstStep] = t
		}
	}
}
