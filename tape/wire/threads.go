package wire

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
)

// Threads is the history that a provider's server holds for its clients. The
// zero value is ready, and safe for concurrent use.
type Threads struct {
	mutex sync.Mutex
	turns map[turnKey]*turn // so that histories share what they have in common
	ends  map[string]thread // by the id of an answer
	hash  maphash.Hash

	// The rest is OpenAI's, but for gone, which Gemini has too.
	items         map[string]issuedItem
	gone          map[string]bool // responses that were not stored, or have been deleted
	conversations map[string]*conversation
	jobs          map[string]*Request // background responses that the agent has yet to get
	ids           uint64              // how many have been made up
}

// lock also makes the zero value ready.
func (t *Threads) lock() (unlock func()) {
	t.mutex.Lock()
	if t.turns == nil {
		t.turns, t.ends, t.items = map[turnKey]*turn{}, map[string]thread{}, map[string]issuedItem{}
		t.gone, t.conversations, t.jobs = map[string]bool{}, map[string]*conversation{}, map[string]*Request{}
	}
	return t.mutex.Unlock
}

// Forget drops all that is held. What refers to it is then unknown, as if it were from before the first call.
func (t *Threads) Forget() {
	defer t.lock()()
	t.turns = nil // the next lock starts afresh
}

// A thread is what the server holds after one answer.
type thread struct {
	last *turn
	// Anthropic also keeps these from a thread's first request. OpenAI does not.
	system string
	tools  []Tool
	// OpenAI hands a response out again, and keeps the tools that its items offer.
	found    []Tool
	response *storedResponse
}

// A turn is one message, and through its parent all that came before.
type turn struct {
	parent  *turn
	depth   int // messages up to and including this one
	message Message
}

type turnKey struct {
	parent *turn
	hash   uint64
}

// A reference is an item of an earlier answer, and where it belongs.
type reference struct {
	id            string
	message, call int
}

func (r *Request) refers() bool {
	return r.Previous != "" || r.conversation != "" || r.references != nil
}

// Resolve puts what the server holds into the request's messages. It reports whether
// the request's History can be judged, which it cannot if it refers to something unknown.
// A conversation that is new here counts as empty, unless the request answers calls that it never saw.
func (t *Threads) Resolve(request *Request) bool {
	if !request.refers() && request.cited == nil {
		return true
	}
	defer t.lock()()
	if !request.resolved && !request.refersToLost {
		request.refersToLost, request.cited = t.checkCitations(request), nil
	}
	return t.resolve(request) || request.refersToLost
}

func (t *Threads) resolve(request *Request) bool {
	if request.resolved {
		return true
	}
	held := t.ends[request.Previous]
	if held.last == nil && request.Previous != "" {
		return false
	}
	for _, ref := range request.references {
		if !t.items[ref.id].stored {
			return false
		}
	}
	for _, ref := range slices.Backward(request.references) {
		item, message := t.items[ref.id], &request.Messages[ref.message]
		message.Text = item.Text + message.Text
		message.Calls = slices.Insert(message.Calls, ref.call, item.Calls...)
	}
	request.references = nil
	if last := held.last; last != nil {
		request.System = cmp.Or(request.System, held.system)
		if request.Tools == nil {
			request.Tools = slices.Clip(held.tools)
		}
		request.Tools = append(request.Tools, held.found...)
		request.Messages = append(last.history(len(request.Messages)), request.Messages...)
	} else if request.conversation != "" && !t.prependConversation(request) {
		return false
	}
	request.held, request.resolved = held, true
	return true
}

// history lists the messages up to and including the turn's, with room for more.
func (last *turn) history(room int) []Message {
	if last == nil {
		return nil
	}
	messages := make([]Message, last.depth, last.depth+room)
	for at := last; at != nil; at = at.parent {
		messages[at.depth-1] = at.message
	}
	return messages
}

// Remember keeps an exchange that later requests may refer to. Only messages
// that it does not hold yet take memory.
func (t *Threads) Remember(request *Request, answer *event.Answer) {
	openAI, google := request.Codec == (responses{}), request.Codec == (interactions{})
	if answer == nil || !request.stored && !openAI && !google {
		return
	}
	defer t.lock()()
	if request.Background && answer.Finish == event.Unfinished {
		t.await(answer.ID, request)
		return
	}
	// What follows an unknown history is unknown too.
	known := request.stored && t.resolve(request)
	var response *storedResponse
	if openAI {
		response = t.rememberResponse(request, answer)
	} else if google {
		response = t.rememberInteraction(request, answer)
	}
	if known && answer.ID != "" {
		held := t.after(request, answer)
		held.response = response
		t.ends[strings.Clone(answer.ID)] = held
	}
}

// after returns what the server holds once it has answered.
func (t *Threads) after(request *Request, answer *event.Answer) thread {
	held, own := request.held, request.Messages
	if held.last != nil {
		own = own[min(held.last.depth, len(own)):]
	} else if request.Codec == (anthropic{}) {
		held.system = strings.Clone(request.System)
		for _, tool := range request.Tools {
			held.tools = append(held.tools, Tool{
				strings.Clone(tool.Name), strings.Clone(tool.Description), strings.Clone(tool.Schema), tool.Strict, tool.Loose,
			})
		}
	}
	held.found = slices.Concat(held.found, request.found) // an offering has its own memory
	for _, message := range own {
		held.last = t.extend(held.last, message)
	}
	held.last = t.extend(held.last, Message{Role: Assistant, Text: answer.Text, Calls: answer.Calls})
	return held
}

// extend returns the turn for a message that follows a history.
func (t *Threads) extend(parent *turn, message Message) *turn {
	t.hash.Reset()
	note := func(fields ...string) {
		for _, field := range fields {
			maphash.WriteComparable(&t.hash, field)
		}
	}
	note(string(message.Role), message.Text)
	for _, call := range message.Calls {
		note("call", call.ID, call.Name, call.Arguments)
	}
	for _, result := range message.Results {
		note("result", result.ID, result.Name, result.Content)
	}
	key := turnKey{parent, t.hash.Sum64()}
	if t.turns[key] == nil {
		next := &turn{parent: parent, depth: 1, message: detach(message)}
		if parent != nil {
			next.depth += parent.depth
		}
		t.turns[key] = next
	}
	return t.turns[key]
}

// detach copies a message, whose strings would keep a whole body alive.
func detach(message Message) Message {
	kept := Message{Role: message.Role, Text: strings.Clone(message.Text)}
	for _, c := range message.Calls {
		kept.Calls = append(kept.Calls, event.ToolCall{
			ID: strings.Clone(c.ID), Name: strings.Clone(c.Name), Arguments: strings.Clone(c.Arguments),
			Form: strings.Clone(c.Form),
		})
	}
	for _, r := range message.Results {
		kept.Results = append(kept.Results, ToolResult{
			ID: strings.Clone(r.ID), Name: strings.Clone(r.Name), Content: strings.Clone(r.Content), Failed: r.Failed,
		})
	}
	return kept
}
