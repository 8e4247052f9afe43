// Package tapetest makes requests, replies and tapes for the tests of tape and the packages below it.
package tapetest

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
)

// ChatURL is a model's address.
const ChatURL = "https://api.openai.com/v1/chat/completions"

// Headers takes names and values in turn.
func Headers(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

// Request takes a line such as "GET https://shop/orders".
func Request(line, body string, header ...string) *event.Request {
	method, url, _ := strings.Cut(line, " ")
	return &event.Request{Method: method, URL: url, Body: []byte(body), Header: Headers(header...)}
}

// Post is a refund with this body.
func Post(body string) *event.Request { return Request("POST https://shop/refunds", body) }

// Reply is a whole reply.
func Reply(status int, chunks ...string) *event.Reply {
	r := &event.Reply{Status: status, End: event.Whole}
	for _, chunk := range chunks {
		r.Chunks = append(r.Chunks, event.Chunk{Data: []byte(chunk)})
	}
	return r
}

// Conversation is a chat request whose history has grown for so many turns.
func Conversation(system, task string, turns int) string {
	var body strings.Builder
	fmt.Fprintf(&body, `{"model":"gpt-5","messages":[{"role":"system","content":%q}`, system)
	for turn := range turns {
		fmt.Fprintf(&body, `,{"role":"user","content":"%s"}`,
			strings.Repeat(fmt.Sprintf("task %s, turn %d: où est ma commande? ", task, turn), 6))
	}
	body.WriteString(`],"tools":[{"type":"function","function":{"name":"refund","description":"` +
		strings.Repeat("Refund an order. ", 20) + `"}}]}`)
	return body.String()
}

// ChatAnswer is a whole answer on the chat wire.
const ChatAnswer = `{"id":"chatcmpl-1","object":"chat.completion","choices":[{"index":0,` +
	`"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`

// ChatDelta is one event of a streamed answer.
func ChatDelta(escaped string) string {
	return `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"` +
		escaped + `"}}]}` + "\n\n"
}

// Failer is a test of the standard library or of rapid.
type Failer interface {
	Helper()
	Fatal(args ...any)
}

// Check ends the test on an error.
func Check(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError wants an error that holds a text.
func WantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

// Main runs a package's tests with rapid seeded, unless the command line says otherwise.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// Canary is a key that must never reach a tape.
const Canary = "CANARY7x9q2w4e"

// A Builder adds events to a tape.
type Builder struct{ tape.Tape }

// Add numbers and times an event, and returns its number.
func (b *Builder) Add(e event.Event) int {
	e.N = len(b.Events) + 1
	e.At = time.Duration(e.N) * 10 * time.Millisecond
	b.Events = append(b.Events, e)
	return e.N
}

// Call adds a described request and its reply.
func (b *Builder) Call(task string, q *event.Request, r *event.Reply) *Builder {
	describer := classify.NewDescriber(b.Header.Rules)
	describer.Reply(q, describer.Request(q), r, time.Time{})
	n := b.Add(event.Event{Kind: event.KindRequest, Task: task, Request: q})
	b.Add(event.Event{Kind: event.KindReply, Task: task, Call: n, Reply: r})
	return b
}

// UsualCall is a clean model call of about 1 KB, with a key in its header.
func UsualCall() *Builder {
	answer := Reply(200, ChatAnswer)
	answer.Header = Headers("Content-Type", "application/json", "Date", "Sat, 02 Jan 2027 09:07:45 GMT")
	return new(Builder).Call("", Request("POST "+ChatURL, Conversation("Be brief.", "a", 2),
		"Authorization", "Bearer "+Canary, "Content-Type", "application/json", "User-Agent", "OpenAI/JS 6.49.0"),
		answer)
}
