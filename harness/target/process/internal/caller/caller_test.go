package caller

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// A recording is written a line at a time.
type recording struct {
	events []event.Event
	asked  int
}

// message takes a body, after any headers on lines of their own.
func message(n int, text string) *event.Message {
	m := &event.Message{N: n, Header: http.Header{}, Text: text}
	if head, body, found := strings.Cut(text, "\n---\n"); found {
		for line := range strings.SplitSeq(head, "\n") {
			name, value, _ := strings.Cut(line, ": ")
			m.Header.Add(name, value)
		}
		m.Text = body
	}
	return m
}

func (r *recording) ask(line, text string) *recording {
	r.asked++
	m := message(r.asked, text)
	m.Method, m.Path, _ = strings.Cut(line, " ")
	r.events = append(r.events, event.Event{Delivery: &event.Delivery{Request: m}})
	return r
}

func (r *recording) answer(status int, text string) *recording {
	m := message(r.asked, text)
	claim := &event.Claim{State: answers.Read(status, m).State, Status: status, Answer: m}
	r.events = append(r.events, event.Event{Claim: claim})
	return r
}

func (r *recording) call(body string) *recording {
	request := &event.Request{Peer: event.Tool, Class: event.Write, Body: []byte(body)}
	r.events = append(r.events, event.Event{Request: request})
	return r
}

func (r *recording) begin() Conversation { return Conversation{Script: FromRecording(r.events)} }

func shown(m event.Message) string {
	return strings.TrimSpace(strings.Join([]string{m.Path, m.Text, m.Header.Get("Cookie") + m.Header.Get("X-Token")}, " "))
}

func TestValuesFlowFromAnAnswerIntoTheNextRequest(t *testing.T) {
	for name, c := range map[string]struct{ was, now, path, next, want string }{
		"body": {`{"thread":"th_aaaaaa"}`, `{"thread":"th_bbbbbb"}`, "/chat", `{"t":"th_aaaaaa"}`, `/chat {"t":"th_bbbbbb"}`},
		"a short id": {`{"id":1}`, `{"id":7}`, "/v1/jobs/1", `{"job_id":1,"count":1}`,
			`/v1/jobs/7 {"job_id":7,"count":1}`},
		"a short value that is no id": {`{"left":1}`, `{"left":7}`, "/jobs/1", "", "/jobs/1"},
		"location": {"Location: http://a:1/jobs/aaaa\n---\n", "Location: http://b:2/jobs/bbbb\n---\n", "/jobs/aaaa", "",
			"/jobs/bbbb"},
		"header": {"X-Token: aaaaaaaa\n---\n", "X-Token: bbbbbbbb\n---\n", "/", "X-Token: aaaaaaaa\n---\n", "/  bbbbbbbb"},
		"cookie": {"Set-Cookie: s=a; Path=/\n---\n", "Set-Cookie: s=b\n---\n", "/", "Cookie: x=a; s=a\n---\n", "/  x=a; s=b"},
		"the words of a stream": {"data: Shall I\n\ndata:  \"go\"?\n\n", "data: I could not.\n\n", "/",
			`["Shall I \"go\"?"]`, `/ ["I could not."]`},
		"the caller's own value": {`{"about":"order-A100"}`, `{"about":"nothing-at-all"}`, "/order-A100", "", "/order-A100"},
	} {
		r := new(recording).ask("POST /chat", `"order-A100"`).answer(200, c.was).ask("POST "+c.path, c.next).answer(200, "")
		claim, move := r.begin().Hear(200, message(1, c.now))
		if got := shown(r.begin().Next(claim).Step().Request); got != c.want || move != Proceed || !claim.More {
			t.Errorf("%s: got %s after move %d, want %s", name, got, move, c.want)
		}
	}
}

func TestAPollGoesOnUntilTheWorkHasEnded(t *testing.T) {
	r := new(recording).ask("POST /jobs", "").answer(202, "").call("")
	r.ask("GET /job", "").answer(200, `{"result":null}`).ask("GET /job", "").answer(200, `{"result":"Hi"}`)
	c := Conversation{Script: FromRecording(r.events), At: 1}
	if len(c.Script) != 2 {
		t.Fatalf("the polls make %d steps", len(c.Script)-1)
	}
	for body, want := range map[string]struct {
		state event.ClaimState
		move  Move
	}{
		`{"result":null}`:      {event.ClaimAccepted, Poll},
		`{"status":"running"}`: {event.ClaimAccepted, Poll},
		`{"status":"failed"}`:  {event.ClaimFailed, Stop},
		`{"status":"done"}`:    {event.ClaimSucceeded, Stop},
		`{"progress":0.5}`:     {event.ClaimAccepted, Stop}, // nothing says that this is the end
	} {
		if claim, move := c.Hear(200, message(2, body)); claim.State != want.state || move != want.move {
			t.Errorf("%s: got %s and move %d", body, claim.State, move)
		}
	}
}

func TestACallerStopsAtAFailureThatWasNotRecorded(t *testing.T) {
	c := new(recording).ask("GET /chats/1", "").answer(404, "").ask("POST /chats", "").answer(200, "").begin()
	for status, want := range map[int]Move{404: Proceed, 200: Proceed, 500: Stop} {
		if _, move := c.Hear(status, message(1, "")); move != want {
			t.Errorf("after %d, got move %d", status, move)
		}
	}
}

func TestAnAnswerThatComesBeforeTheWritesClaimsNothing(t *testing.T) {
	early := new(recording).ask("POST /", "").answer(200, "").call("").begin()
	late := new(recording).ask("POST /", "").call("").answer(200, "").begin()
	for want, c := range map[event.ClaimState]Conversation{event.ClaimAccepted: early, event.ClaimSucceeded: late} {
		if claim, _ := c.Hear(200, message(1, "")); claim.State != want {
			t.Errorf("got %s, want %s", claim.State, want)
		}
	}
}

func TestOnlyARequestWithAnIDOfItsOwnIsRepeatable(t *testing.T) {
	for text, want := range map[string]bool{
		"Idempotency-Key: 1\n---\n": true, `{"request_id":"r"}`: true,
		"X-Request-Id: 1\n---\n": false, `{"session_id":"s","order_id":"A100"}`: false,
	} {
		if got := new(recording).ask("POST /", text).answer(200, "").begin().Step().Repeatable(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestACopyHasItsOwnSubjectAndIDs(t *testing.T) {
	for body, want := range map[string]string{
		`{"session":"s1","user_id":"u1","text":"refund 49.99 of A100"}`: `{"session":"s1-tk0000002","user_id":"u1",` +
			`"text":"refund 49.99 of 730000002"}`,
		`{"id":1042,"model":"gpt-4o"}`: `{"id":730000002,"model":"gpt-4o"}`,
		`{"text":"hello"}`:             `{"text":"hello"}`,
	} {
		r := new(recording).ask("POST /chat", body).call(`{"model":"gpt-4o","a":"A100 1042 49.99"}`).answer(200, "")
		script := FromRecording(r.events)
		if got := script.CopyFor(runner.Task{ID: "tk0000002", Renames: script.Subject(r.events), Alias: "730000002"})[0].Request.Text; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
