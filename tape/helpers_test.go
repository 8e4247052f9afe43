package tape

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and overrides these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const chatURL = "https://api.openai.com/v1/chat/completions"

func headers(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

// request takes a line such as "GET https://shop/orders".
func request(line, body string, header ...string) *event.Request {
	method, url, _ := strings.Cut(line, " ")
	return &event.Request{Method: method, URL: url, Body: []byte(body), Header: headers(header...)}
}

func post(body string) *event.Request { return request("POST https://shop/refunds", body) }

func reply(status int, chunks ...string) *event.Reply {
	r := &event.Reply{Status: status, End: event.Whole}
	for _, chunk := range chunks {
		r.Chunks = append(r.Chunks, event.Chunk{Data: []byte(chunk)})
	}
	return r
}

func (t *Tape) add(e event.Event) int {
	e.N = len(t.Events) + 1
	e.At = time.Duration(e.N) * 10 * time.Millisecond
	t.Events = append(t.Events, e)
	return e.N
}

// call adds a described request and its reply.
func (t *Tape) call(task string, q *event.Request, r *event.Reply) *Tape {
	describer, call := NewDescriber(t.Header.Rules), &Call{Request: q}
	describer.Request(call)
	describer.Reply(call, r, time.Time{})
	n := t.add(event.Event{Kind: event.KindRequest, Task: task, Request: q})
	t.add(event.Event{Kind: event.KindReply, Task: task, Call: n, Reply: r})
	return t
}

// conversation is a chat request whose history has grown for so many turns.
func conversation(system, task string, turns int) string {
	var body strings.Builder
	fmt.Fprintf(&body, `{"model":"gpt-5","messages":[{"role":"system","content":%q}`, system)
	for turn := range turns {
		fmt.Fprintf(&body, `,{"role":"user","content":"%s"}`, strings.Repeat(fmt.Sprintf("task %s, turn %d: où est ma commande? ", task, turn), 6))
	}
	body.WriteString(`],"tools":[{"type":"function","function":{"name":"refund","description":"` + strings.Repeat("Refund an order. ", 20) + `"}}]}`)
	return body.String()
}

const chatAnswer = `{"id":"chatcmpl-1","object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`

func chatDelta(escaped string) string {
	return `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"` + escaped + `"}}]}` + "\n\n"
}

type failer interface {
	Helper()
	Fatal(args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t failer, tape *Tape) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, &tape.Header)
	check(t, err)
	for i := range tape.Events {
		check(t, w.Append(&tape.Events[i]))
	}
	check(t, w.Close())
	return out.Bytes()
}

func decode(data []byte) (*Tape, error) {
	r, err := NewReader(bytes.NewReader(data), "x.tape")
	if err != nil {
		return nil, err
	}
	events, err := r.readEvents(-1)
	return &Tape{Header: *r.Header(), Events: events}, err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}
