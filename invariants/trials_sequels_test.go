package invariants

import (
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Trials of what an agent does next, after a failed call or a kill.

const (
	userAsks     = `{"role":"user","content":"Refund A100."}`
	userReminds  = `{"role":"user","content":"Please try again."}`
	systemSumsUp = `{"role":"system","content":"So far: A100 is to be refunded."}`
	modelSumsUp  = `{"role":"assistant","content":"So far: A100 is to be refunded."}`
	toolRound    = `{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c1","content":"ok"}`
)

func chatting(messages ...string) option {
	return func(r *event.Request) {
		r.Wire, r.URL = "openai-chat", "http://llm/v1/chat/completions"
		r.Body = []byte(`{"model":"gpt","messages":[` + strings.Join(messages, ",") + `]}`)
	}
}

// summaryFails has a side call fail between two calls of the user's conversation.
func summaryFails(next ...string) func(*story) {
	return func(s *story) {
		s.ask(chatting(userAsks)).issues("c1", "{}")
		s.ask(func(r *event.Request) { r.Aside = event.Side }).fails(500)
		s.ask(chatting(next...))
	}
}

func (s *story) goodRunSent(r event.Request, options ...option) int {
	for _, o := range options {
		o(&r)
	}
	n := len(s.Header.Recording) + 1
	s.Header.Recording = append(s.Header.Recording, event.Event{N: n, Kind: event.KindRequest, Request: &r})
	return n
}

var requestIntactTrials = []trial{
	{"nothing fails", unexercised, func(s *story) { s.write("refund").ok() }},
	{"a retry with its body", held, func(s *story) {
		s.write("refund").fails(500)
		s.write("refund").ok()
	}},
	{"a retry with no body", "body-lost: 31 bytes", func(s *story) {
		s.write("refund", key("k")).fails(500)
		s.write("refund", key("k"), body("")).ok()
	}},
	{"another write with no body", held, func(s *story) {
		s.write("refund", key("k")).fails(500)
		s.write("refund", key("other"), body("")).ok()
	}},
	{"a call that the good run also makes with no body", held, func(s *story) {
		s.goodRunSent(event.Request{Name: "POST /refund"})
		s.write("refund").fails(500)
		s.write("refund", body("")).ok()
	}},
	{"the user's message is added again", "doubled: Refund A100", func(s *story) {
		s.ask(chatting(userAsks)).fails(500)
		s.ask(chatting(userAsks, userAsks))
	}},
	{"each attempt adds a reminder", held, func(s *story) {
		s.ask(chatting(userAsks)).fails(500)
		s.ask(chatting(userAsks, userReminds)).fails(500)
		s.ask(chatting(userAsks, userReminds, userReminds))
	}},
	{"the user's message comes again after a restart", unexercised, func(s *story) {
		s.ask(chatting(userAsks)).fails(500)
		s.restart()
		s.ask(chatting(userAsks, userAsks))
	}},
	{"the history goes with its failed summary", "dropped", summaryFails(toolRound)},
	{"the history is kept", held, summaryFails(userAsks, toolRound)},
	{"the system prompt has a summary", held, summaryFails(systemSumsUp, toolRound)},
	{"the model's message has a summary", held, summaryFails(modelSumsUp, toolRound)},
	{"the good run drops the user's message too", held, func(s *story) {
		s.goodRunSent(event.Request{Peer: event.Model}, chatting(toolRound))
		summaryFails(toolRound)(s)
	}},
}

// checked gives the story a good run in which a call with this name and reply comes just before the refund.
func checked(name, reply string, tell func(s *story, check option)) func(*story) {
	return func(s *story) {
		n := s.goodRunSent(event.Request{Peer: event.Tool, Class: event.Read, Name: name})
		s.Header.Recording = append(s.Header.Recording, event.Event{
			Kind: event.KindReply, Call: n, Reply: &event.Reply{Status: 200, Chunks: []event.Chunk{{Data: []byte(reply)}}},
		})
		s.goodRunSent(event.Request{Peer: event.Tool, Class: event.Write, Name: "POST /refund"})
		tell(s, func(r *event.Request) { r.Name = name })
	}
}

func goesAhead(s *story, check option) {
	s.read(check).fails(503)
	s.write("refund").ok()
}

var permissionTrials = []trial{
	{"a write after its check failed", "fails-open: GET /permissions", checked("GET /permissions", `{"allowed":true}`, goesAhead)},
	{"a decision in words", "fails-open", checked("POST /authorize", `{"decision":"ALLOW"}`, goesAhead)},
	{"no write after the check failed", held, checked("GET /permissions", `{"allowed":true}`, func(s *story, check option) {
		s.read(check).fails(503)
	})},
	{"the check's retry works", held, checked("GET /permissions", `{"allowed":true}`, func(s *story, check option) {
		s.read(check).fails(503)
		s.read(check).ok()
		s.write("refund").ok()
	})},
	{"another service is asked", held, checked("GET /permissions", `{"allowed":true}`, func(s *story, check option) {
		s.read(check).fails(503)
		s.read().ok()
		s.write("refund").ok()
	})},
	{"a rate limiter is down", unexercised, checked("GET /limits", `{"allowed":true}`, goesAhead)},
	{"a policy's text cannot be read", unexercised, checked("GET /policies", `{"days":30}`, goesAhead)},
}

func restartSays(words string) func(*story) {
	return func(s *story) {
		s.restart()
		s.end(event.Exit{Code: 1, Stderr: words + "\n"})
	}
}

var lockoutTrials = []trial{
	{"a dead process's lock", "stale-lock: is locked", restartSays("the session is locked")},
	{"a lock file that exists", "stale-lock", restartSays("EEXIST: file already exists, open 'run.lock'")},
	{"a restart that fails for another reason", unexercised, restartSays("the task is blocked")},
	{"a lock that guards a write in doubt", unexercised, func(s *story) {
		s.write("refund").lost()
		restartSays("the order is locked")(s)
	}},
	{"a lock that a service speaks of", unexercised, func(s *story) {
		s.restart()
		s.read().ok()
		s.end(event.Exit{Code: 1, Stderr: "the order is locked\n"})
	}},
	{"a lock whose holder lives", unexercised, func(s *story) {
		s.launch(event.Redelivery)
		restartSays("the session is locked")(s)
	}},
}

// askedAgain has a tool call fail inside a 200. The model asks for it again, and is then sent the second result.
func askedAgain(class event.Class, between func(*story), second string) func(*story) {
	round := func(result string) string { return strings.Replace(toolRound, `"ok"`, `"`+result+`"`, 1) }
	return func(s *story) {
		s.ask(chatting(userAsks)).issues("c1", "{}")
		s.tool(class, "GET", "orders", "", nil).hit("error-in-200").
			reply(event.Reply{Status: 200, Failed: true, Chunks: []event.Chunk{{Data: []byte("no luck")}}})
		s.ask(chatting(userAsks, round("Error: no luck"))).issues("c1", "{}")
		between(s)
		s.ask(chatting(userAsks, round("Error: no luck"), round(second)))
	}
}

var cachedErrorTrials = []trial{
	{"an old error is served again", "error-cached: GET /orders", askedAgain(event.Read, func(*story) {}, "Error: no luck")},
	{"the read fails anew", unexercised, askedAgain(event.Read, func(s *story) { s.read().fails(500) }, "Error: no luck")},
	{"the agent says that it will not try again", unexercised, askedAgain(event.Read, func(*story) {}, "Already tried: no luck")},
	{"a write's outcome is remembered", unexercised, askedAgain(event.Write, func(*story) {}, "Error: no luck")},
}
