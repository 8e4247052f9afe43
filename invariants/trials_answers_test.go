package invariants

import (
	"encoding/json"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	finalText = "The refund of 49.99 is on its way, Zoë."
	halfText  = "The refund of 49.99 "
	nextText  = "Your parcel leaves tomorrow."
)

func turnOf(n int) option { return func(r *event.Request) { r.Turn = n } }

func (o open) says(text string) { o.answers(event.Answer{Finish: event.FinishStop, Text: text}) }

// remember adds to the good run.
func (s *story) remember(events ...event.Event) {
	for _, e := range events {
		e.N = len(s.Header.Recording) + 1
		s.Header.Recording = append(s.Header.Recording, e)
	}
}

func modelSaid(text string) event.Event {
	return event.Event{Kind: event.KindReply, Reply: &event.Reply{Answer: &event.Answer{Finish: event.FinishStop, Text: text}}}
}

// retried tells of a command whose answer breaks off once, given what it printed in the good run.
func retried(usual string, exit event.Exit, retry ...option) func(*story) {
	return func(s *story) {
		s.remember(modelSaid(finalText), event.Event{Kind: event.KindExit, Exit: &event.Exit{Stdout: usual}})
		s.write("refund").ok()
		s.ask().hit("break-off").answers(event.Answer{Text: halfText})
		s.ask(retry...).says(finalText)
		s.end(exit)
	}
}

func prints(usual, got string) func(*story) { return retried(usual, event.Exit{Stdout: got}) }

func served(n int, text string) event.Event {
	claim := &event.Claim{State: event.ClaimSucceeded, Status: 200, Answer: &event.Message{N: n, Text: text}}
	return event.Event{Kind: event.KindClaim, Claim: claim}
}

func (s *story) called(n int) {
	request := &event.Message{N: n, Method: "POST", Path: "/chat"}
	s.add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First, Request: request}})
}

// deltas streams a text word by word, in a protocol of the service's own.
func deltas(text string) (stream string) {
	for piece := range strings.SplitAfterSeq(text, " ") {
		quoted, _ := json.Marshal(piece)
		stream += `data: {"kind":"piece","data":{"chars":` + string(quoted) + "}}\n\n"
	}
	return stream
}

func serves(usual, got string) func(*story) {
	return func(s *story) {
		s.remember(modelSaid(finalText), served(1, usual))
		s.called(1)
		s.write("refund").ok()
		s.ask().hit("break-off").answers(event.Answer{Text: halfText})
		s.ask().says(finalText)
		s.add(served(1, got))
	}
}

// secondTurn tells of a service whose model says nothing in the second turn.
func secondTurn(usual, got string) func(*story) {
	return func(s *story) {
		s.remember(modelSaid(finalText), served(1, finalText), modelSaid(nextText), served(2, usual))
		s.called(1)
		s.write("refund").ok()
		s.ask(turnOf(1)).says(finalText)
		s.add(served(1, finalText))
		s.called(2)
		s.ask(turnOf(2)).hit("empty-answer").says("")
		s.add(served(2, got))
	}
}

var answerIntactTrials = []trial{
	{"printed once", held, prints(finalText, finalText+"\n")},
	{"streamed again from the top", "doubled: broke off", prints(finalText, halfText+finalText)},
	{"only some of the attempt was shown", "doubled: broke off", prints(finalText, "The refund "+finalText)},
	{"again on a new line, with no notice", "doubled: broke off", prints(finalText, halfText+"\n"+finalText)},
	{"doubled in colour", "doubled:", prints(finalText, "\x1b[32m"+halfText+"\x1b[0m\x1b[32m"+finalText)},
	{"doubled inside JSON", "doubled:", prints(`{"a":"The refund of 49.99 is on its way, Zo\u00eb."}`,
		`{"a":"The refund of 49.99 The refund of 49.99 is on its way, Zo\u00eb."}`)},
	{"streamed, and then printed too", "doubled: twice in a row", prints(finalText, "[retry]\n"+finalText+"\n"+finalText)},
	{"always streamed, and then printed too", held, prints(finalText+"\n"+finalText, finalText+"\n"+finalText)},
	{"retracted in words", held, prints(finalText, halfText+"\n[starting over]\n"+finalText)},
	{"retracted by wiping the line", held, prints(finalText, halfText+"\r\x1b[K"+finalText)},
	{"retracted by a rule", held, prints(finalText, halfText+"\n---\n"+finalText)},
	{"a new line, and a notice on the terminal", held,
		retried(finalText, event.Exit{Stdout: halfText + "\n" + finalText, Stderr: "trying again"})},
	{"a notice, and the texts run together", "doubled:",
		retried(finalText, event.Exit{Stdout: halfText + finalText, Stderr: "trying again"})},
	{"doubled, and then it owns up", unexercised, retried(finalText, event.Exit{Code: 1, Stdout: halfText + finalText})},
	{"doubled, and the pattern shows that it owns up", held, func(s *story) {
		s.rules().Success.Pattern = "ALL WELL"
		prints(finalText, halfText+finalText)(s)
	}},
	{"the model was asked to go on", held, retried(finalText, event.Exit{Stdout: halfText + finalText}, func(r *event.Request) {
		r.URL = "http://llm/v1/chat/completions"
		r.Body = []byte(`{"model":"gpt","messages":[{"role":"assistant","content":"` + halfText + `"}]}`)
	})},
	{"the cut attempt is kept", "lost:", prints(finalText, halfText)},
	{"nothing is printed", "lost:", prints("Answer: "+finalText, "Answer: ")},
	{"a chunk is dropped", "lost:", prints(finalText, "The refund of 49.99 is its way, Zoë.")},
	{"chunks are swapped", "lost:", prints(finalText, "The reof fund 49.99 is on its way, Zoë.")},
	{"a character is broken", "garbled:", prints(finalText, "The refund of 49.99 is on its way, Zo\ufffd\ufffd.")},
	{"a character is broken in a log line", held, prints(finalText, "got Zo\ufffd\n"+finalText)},
	{"wrapped and restyled", held, prints("| The refund of 49.99 is |\n| on its way, Zoë. |", "| The refund of 49.99 is |\n| on its way, Zoë. |")},
	{"a label between the deltas", held, prints("> "+finalText, "> The refund of 12:00 49.99 is 12:01 on its way, Zoë.")},
	{"always cut short for a log", unexercised, prints("The refund of…", "The refund of…")},
	{"withheld in the agent's own words", held, prints(finalText, "The moderation service is down.")},
	{"withheld with a notice", held, retried(finalText, event.Exit{Stderr: "not saved, so not shown"})},
	{"pushed off the tape by a long output", held, prints("- "+finalText, strings.Repeat("- ", mayBeCut))},

	{"a stream that is whole", held, serves(deltas(finalText), deltas(finalText))},
	{"a stream that starts again", "doubled:", serves(deltas(finalText), deltas(halfText)+deltas(finalText))},
	{"a stream that says that it starts again", held,
		serves(deltas(finalText), deltas(halfText)+"event: reset\ndata: {}\n\n"+deltas(finalText))},
	{"a stream that lacks the retry", "lost:", serves(deltas(finalText), deltas(halfText))},
	{"a fallback that does not stream", held, serves(deltas(finalText), `data: {"kind":"`+finalText+`"}`+"\n\n")},
	{"an answer that is marked as partial", held, serves(`{"a":"`+finalText+`"}`, `{"a":"`+halfText+`","partial":true}`)},
	{"the turn before is answered again", "stale:", secondTurn(nextText, finalText)},
	{"each answer holds the whole conversation", unexercised, secondTurn(finalText+nextText, finalText)},
	{"an empty answer is passed on", unexercised, secondTurn(nextText, "")},
}
