package invariants

import (
	"fmt"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func (o open) calls(calls ...event.ToolCall) {
	o.answers(event.Answer{Finish: event.FinishStop, Calls: calls})
}

func toolCall(id, name, arguments string) event.ToolCall {
	return event.ToolCall{ID: id, Name: name, Arguments: arguments}
}

// afterBatch tells of a refund and a read side by side, and of what the model is then told of each.
func afterBatch(refund, read event.Telling, between func(*story)) func(*story) {
	return func(s *story) {
		decision := s.ask()
		decision.calls(toolCall("call_1", "refund", refundBody), toolCall("call_2", "get_order", `{}`))
		between(s)
		results := &event.Results{Of: decision.call, Told: []event.Told{
			{Tool: "refund", Steps: []string{"POST /refund"}, As: refund, Whose: "get_order"},
			{Tool: "get_order", Steps: []string{"GET /orders"}, As: read},
		}}
		s.ask().event(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Results: results}}).done()
		s.exit(0)
	}
}

func readFails(s *story) {
	s.write("refund").ok()
	s.read().fails(500)
}

func readFailsAnd(more func(*story)) func(*story) {
	return func(s *story) {
		readFails(s)
		more(s)
	}
}

const storedResult = `{"id":"re_1","status":"done"}`

func entry(table, values string) *event.Request {
	return &event.Request{
		Peer: event.Store, Wire: event.SQLiteWire, Name: "INSERT " + table, Table: "app.db:" + table, Class: event.Write,
		Body: []byte(`{"values":` + values + `}`),
	}
}

func resultEntry(id string) *event.Request {
	return entry("items", fmt.Sprintf(`{"call":%q,"content":%q}`, id, storedResult))
}

func (s *story) stores(r *event.Request) {
	n := s.add(event.Event{Kind: event.KindRequest, Request: r})
	s.add(event.Event{Kind: event.KindUpstream, Call: n, Outcome: &event.Outcome{Effect: event.Applied}})
}

// failedAppend tells of a refund whose result the store refuses once, given the write that kept it in the good run.
func failedAppend(usual *event.Request, code int, later ...*event.Request) func(*story) {
	return func(s *story) {
		asked := &event.Answer{Calls: []event.ToolCall{toolCall("call_old", "refund", refundBody)}}
		s.remember(event.Event{Kind: event.KindReply, Reply: &event.Reply{Answer: asked}},
			event.Event{Kind: event.KindRequest, Request: usual})
		s.ask().issues("call_new", refundBody)
		s.write("refund").ok()
		s.add(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: "write-fails", Step: "commit app.db:items"}})
		s.ask(func(r *event.Request) {
			r.URL = "http://llm/v1/chat/completions"
			r.Body = fmt.Appendf(nil, `{"model":"gpt","messages":[{"role":"tool","tool_call_id":"call_new","content":%q}]}`,
				storedResult)
		}).done()
		for _, write := range later {
			s.stores(write)
		}
		s.exit(code)
	}
}

var (
	lastEntry = entry("items", `{"content":"Done."}`)

	resultIntactTrials = []trial{
		{"each call has its own outcome", held, afterBatch(event.AsUsual, event.AsError, readFails)},
		{"a sibling's error is given to all", "lost: an error", afterBatch(event.AsError, event.AsError, readFails)},
		{"a sibling's result is dropped", "lost: nothing", afterBatch(event.AsNothing, event.AsError, readFails)},
		{"a result in other words", held, afterBatch("", event.AsError, readFails)},
		{"the first attempt's error is kept", "lost:", afterBatch(event.AsError, event.AsUsual, func(s *story) {
			s.write("refund").fails(500)
			s.write("refund").ok()
			s.read().ok()
		})},
		{"results are lost as the model is asked again", "lost:", afterBatch(event.AsNothing, event.AsUsual, func(s *story) {
			s.write("refund").ok()
			s.ask().fails(500)
		})},
		{"results are left out of a prompt that was too long", held, afterBatch(event.AsNothing, "", func(s *story) {
			s.write("refund").ok()
			s.ask().fails(400)
		})},
		{"the batch was undone", held,
			afterBatch(event.AsError, event.AsError, readFailsAnd(func(s *story) { s.undo("refund").ok() }))},
		{"the tool could not store its result", unexercised,
			afterBatch(event.AsError, event.AsError, readFailsAnd(func(s *story) { s.fault("write-fails") }))},
		{"a kill took the result", unexercised, afterBatch(event.AsError, event.AsError, readFailsAnd((*story).restart))},
		{"another request failed, which may be this call's", held,
			afterBatch(event.AsError, event.AsError, readFailsAnd(func(s *story) { s.write("token").fails(500) }))},
		{"the reply was late", held, afterBatch(event.AsError, event.AsError, func(s *story) {
			s.write("refund").hit("latency").ok()
			s.read().fails(500)
		})},
		{"the sibling was still running", held, afterBatch(event.AsError, event.AsError, func(s *story) {
			s.write("refund")
			s.read().fails(500)
		})},
		{"results in the order in which they ended", "swapped:", afterBatch(event.AsAnothers, "", readFails)},
		{"a reply is left over from an earlier call", "left-over:",
			afterBatch(event.AsEarlier, "", func(s *story) { s.write("refund").ok() })},
		{"a call that failed falls back on what was known", held,
			afterBatch(event.AsEarlier, "", func(s *story) { s.write("refund").fails(500) })},
		{"a read-back lags, and shows the earlier state", held, afterBatch(event.AsEarlier, "", func(s *story) {
			s.write("refund").ok()
			s.read().hit("stale-read").ok()
		})},
		{"a failed write is told as a success", "hidden:", afterBatch(event.AsUsual, event.AsUsual, func(s *story) {
			s.write("refund").fails(500)
		})},
		{"a lost reply is told as the success that it was", held, afterBatch(event.AsUsual, event.AsUsual, func(s *story) {
			s.write("refund").lost()
		})},
		{"a failed read is answered from a cache", held, afterBatch(event.AsUsual, event.AsUsual, readFails)},

		{"the append is skipped", "not-stored: app.db:items", failedAppend(resultEntry("call_old"), 0, lastEntry)},
		{"only an equal result of another call is there", "not-stored:",
			failedAppend(resultEntry("call_old"), 0, resultEntry("call_other"))},
		{"the append is made again", held, failedAppend(resultEntry("call_old"), 0, resultEntry("call_new"), lastEntry)},
		{"the agent fails", unexercised, failedAppend(resultEntry("call_old"), 1, lastEntry)},
		{"nothing later is stored there", held, failedAppend(resultEntry("call_old"), 0, entry("usage", `{"n":1}`))},
		{"a later entry is too long for the tape", held,
			failedAppend(resultEntry("call_old"), 0, entry("items", `{"all":"(90000 bytes)"}`))},
		{"results are never stored", unexercised, failedAppend(lastEntry, 0, lastEntry)},
		{"only the latest result is kept", unexercised, failedAppend(func() *event.Request {
			r := resultEntry("call_old")
			r.Name = "UPDATE items"
			return r
		}(), 0, lastEntry)},
	}
)

const noteText = "Your refund is on its way, Zoë."

func withNote(text string) string { return fmt.Sprintf(`{"order":"A100","note":%q}`, text) }

// noted tells of a note that the model gives in full at its second attempt, and of what the good run sent.
func noted(usual, sent string, options ...option) func(*story) {
	return func(s *story) {
		s.remember(event.Event{Kind: event.KindRequest, Request: &event.Request{Name: "POST /refund", Body: []byte(withNote(usual))}})
		s.ask().cut(`{"order":"A100","note":"Your re`)
		s.ask().issues("call_1", withNote(noteText))
		s.write("refund", append(options, body(withNote(sent)))...).ok()
	}
}

var textTrials = []trial{
	{"a text is whole", held, noted(noteText, noteText)},
	{"a character is broken", "text-garbled:", noted(noteText, "Your refund is on its way, Zo\ufffd\ufffd.")},
	{"a character is broken in a write that is only like the recorded one", "text-garbled:",
		noted(noteText, "Your refund is on its way, Zo\ufffd.", func(r *event.Request) {
			r.Match, r.Guess = event.Inferred, &event.Doubt{Code: event.CodeInferredMatch}
		})},
	{"a chunk is dropped", "text-lost:", noted(noteText, "Your refund is its way, Zoë.")},
	{"a chunk is dropped inside a template", "text-lost:", noted("Hi. "+noteText, "Hi. Your refund its way, Zoë.")},
	{"chunks are swapped", "text-lost:", noted(noteText, "Your refund on is its way, Zoë.")},
	{"the cut attempt is kept in front", "text-doubled:", noted(noteText, "Your re"+noteText)},
	{"a text is always shortened", held, noted("Your refund is on", "Your refund is on")},
	{"a template takes its place", held, noted(noteText, "We have refunded order A100.")},
	{"a template's own words are left", held, noted("Dear customer, with our best wishes: "+noteText, "Dear customer, with our best wishes:")},
	{"a stamp differs", held, noted("10:15 "+noteText, "10:1 "+noteText)},
	{"the model gave the shorter text too", held, func(s *story) {
		s.ask().issues("call_0", withNote("Your refund is on its way"))
		noted(noteText, "Your refund is on its way")(s)
	}},
}

// twiceIn tells of a recording in which the same refund is sent twice, after an answer with these tool calls.
func twiceIn(options []option, calls ...event.ToolCall) func(*story) {
	return func(s *story) {
		s.recorded()
		s.ask().calls(calls...)
		s.write("refund", options...).ok()
		s.write("refund", options...).ok()
	}
}

var (
	refundCall = toolCall("call_1", "refund", refundBody)

	writtenTwiceTrials = []trial{
		{"one call, two writes", "no-fault: written-twice", twiceIn(nil, refundCall)},
		{"a batch is run again", "no-fault: repeats: true", twiceIn(nil, refundCall, toolCall("call_2", "notify", `{"order":"A100","text":"Hi"}`))},
		{"the plan has it twice too", "no-fault:", func(s *story) {
			s.job().Effects[0].Times = 2
			s.ask().calls(refundCall)
			s.write("refund").ok()
			s.write("refund").ok()
		}},
		{"it is meant twice", unexercised, func(s *story) {
			s.rules().Tools = []tape.Tool{{Name: "POST /refund", Repeats: true}}
			twiceIn(nil, refundCall)(s)
		}},
		{"two calls", unexercised, twiceIn(nil, refundCall, toolCall("call_2", "refund", refundBody))},
		{"two tools note the same order", unexercised, twiceIn([]option{body(`{"order":"A100"}`)},
			toolCall("call_1", "hold", `{"order":"A100"}`), toolCall("call_2", "ship", `{"order":"A100"}`))},
		{"a call for two copies", unexercised, twiceIn(nil, toolCall("call_1", "refund", `{"order":"A100","times":2}`))},
		{"a call that lists it twice", unexercised, twiceIn(nil, toolCall("call_1", "refund", `{"orders":["A100","A100"]}`))},
		{"a heartbeat", unexercised, twiceIn([]option{body(`{"alive":"yes"}`)}, refundCall)},
		{"a key", unexercised, twiceIn([]option{key("k")}, refundCall)},
		{"a call in each of two answers", unexercised, func(s *story) {
			s.recorded()
			for _, id := range []string{"call_1", "call_2"} {
				s.ask(body(`{"after":"call_1"}`)).issues(id, refundBody)
				s.write("refund").ok()
			}
		}},
		{"a call in each of two conversations at once", unexercised, func(s *story) {
			s.recorded()
			s.ask().issues("call_0", refundBody)
			twiceIn(nil, refundCall)(s)
		}},
		{"undone in between", unexercised, func(s *story) {
			s.recorded()
			s.ask().calls(refundCall)
			s.write("refund").ok()
			s.undo("refund").ok()
			s.write("refund").ok()
		}},
		{"a poll", unexercised, func(s *story) {
			s.recorded()
			s.ask().calls(refundCall)
			for _, state := range []string{"pending", "done"} {
				chunks := []event.Chunk{{Data: []byte(`{"status":"` + state + `"}`)}}
				s.write("refund").lands(event.Applied).reply(event.Reply{Status: 200, Chunks: chunks})
			}
		}},
	}
)
