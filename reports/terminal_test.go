package reports

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/script"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

func terminalText(r *Result) string {
	var out strings.Builder
	NewTerminal(&out).Result(r)
	return out.String()
}

func TestTerminalResults(t *testing.T) {
	t.Chdir(t.TempDir())
	golden(t, "violated.txt", terminalText(sample(t, "")))
	golden(t, "empty.txt", terminalText(finished()))

	var many []result.Run
	for i := range 8 {
		subject := fmt.Sprint("POST /tool", i)
		many = append(many, violatingRun(i, invariants.Violation{
			Invariant: "effect-once", Subject: subject, Cause: fmt.Sprint(i / 5),
			Message: subject + " took effect twice", Code: event.Code(fmt.Sprint("code-", max(i-6, 0))),
		}))
	}
	for i := range 7 {
		many = append(many, violatingRun(10+i, invariants.Violation{Invariant: "terminates", Code: event.Code(fmt.Sprint("code-", i)), Message: "it hung"}))
	}
	golden(t, "many.txt", terminalText(finished(many...)))
	coded := twice
	coded.Code, coded.Cause, coded.Message = "grant-reused", "reused", "last"
	text := terminalText(finished(violatingRun(1, invariants.Violation{Invariant: "effect-once", Code: coded.Code}), violatingRun(9, coded)))
	if !strings.Contains(text, "Also: last  S009 · {code: grant-reused") {
		t.Errorf("a cause that its code says already is to be left out:\n%s", text)
	}

	held := finished(heldRun(0), heldRun(1), heldRun(5), heldRun(10))
	golden(t, "held.txt", terminalText(held))
	held.Compare(finished(violatingRun(1, twice)))
	held.Drills = []result.Drill{outage(60 * time.Second).End()}
	golden(t, "drill.txt", terminalText(held))

	var annotations strings.Builder
	must(t, WriteAnnotations(&annotations, sample(t, "")))
	golden(t, "annotations.txt", annotations.String())
}

func TestProgress(t *testing.T) {
	for live, want := range map[bool]string{
		false: "found effect-once  S001  twice\n30 of 40 runs · 5s left\n",
		true: "\r\x1b[K━━━━────────────  10 of 40 runs · 13s left" +
			"\r\x1b[Kfound effect-once  S001  twice\n\r\x1b[K━━━━────────────  10 of 40 runs · 13s left" +
			"\r\x1b[K━━━━━━━━━━━━─────  30 of 40 runs · 5s left\r\x1b[K",
	} {
		var out strings.Builder
		terminal := NewTerminal(&out)
		terminal.live, terminal.width = live, 45
		at := func(ms time.Duration, done int) {
			terminal.now = func() time.Time { return terminal.began.Add(ms * time.Millisecond) }
			terminal.Progress(done, 40)
		}
		at(4000, 10)
		at(4010, 11)
		terminal.Found(&Finding{Violation: twice, Scenario: "S001"})
		at(12000, 30)
		at(12010, 40)
		if out.String() != want {
			t.Errorf("live %v:\n got %q\nwant %q", live, out.String(), want)
		}
	}
}

func TestEvidenceFromALongTape(t *testing.T) {
	var s script.Script
	noise := func() {
		s.Task = "other"
		for range maxEvents {
			s.Reply(s.Send(event.Read, "GET /orders", "", ""), 200, "{}")
		}
	}
	noise()
	s.Task = "t7"
	cited := doubleRefund(&s, "")
	noise()
	path := save(t, &s, t.TempDir()+"/drill.tape")

	for task, want := range map[string]int{"t7": 15, "": 7} {
		r := finished(result.Run{Tape: path, Judgement: invariants.Judgement{Violations: []invariants.Violation{
			{Invariant: "effect-once", Task: task, Events: cited[1:]},
		}}})
		excerpt := (&report{Result: r}).excerptOf(&r.Violations[0])
		if text := terminalText(r); !excerpt.partial || len(excerpt.events) != want ||
			!strings.Contains(text, "49.99}   applied again") {
			t.Errorf("task %q: kept %d events, want %d:\n%s", task, len(excerpt.events), want, text)
		}
	}
}

func TestShow(t *testing.T) {
	var s script.Script
	doubleRefund(&s, "")
	s.Model("Again.", event.Answer{Calls: []event.ToolCall{{Name: "refund", Arguments: `{"amount": 4`}}})
	recording := tapeOf(&s)
	for name, options := range map[string]ShowOptions{"show.txt": {}, "show-key.txt": {Key: "try-1", Full: true}} {
		var out strings.Builder
		must(t, Show(&out, recording, options))
		golden(t, name, out.String())
	}

	var out strings.Builder
	must(t, ShowJSON(&out, recording, ShowOptions{}))
	golden(t, "show.json", out.String())

	if err := Show(&out, recording, ShowOptions{Key: "try-9"}); err == nil ||
		!strings.Contains(err.Error(), "try-1, try-2") {
		t.Errorf("an unknown key gave %v", err)
	}
}

func TestWriteDiff(t *testing.T) {
	var out strings.Builder
	must(t, WriteDiff(&out, []match.Difference{
		{Change: match.Same, Name: "gpt-5", A: 3, B: 3},
		{
			Change: match.Changed, Name: "POST /refunds", A: 6, B: 9, Moved: true,
			Request: &match.Mismatch{Where: "body.amount", Diff: "- 49.99\n+ 4\n", Rule: "ignore: {fields: [amount]}"},
		},
		{Change: match.OnlyInA, Name: "POST /mail", A: 10},
		{Change: match.OnlyInB, Name: "GET /orders", B: 6},
	}))
	golden(t, "diff.txt", out.String())
}

func TestEvidenceSaysHowAWriteLanded(t *testing.T) {
	var s script.Script
	slow := s.Send(event.Write, "POST /refunds", "", "")
	s.Reply(slow, 504, "")
	repeat := s.Send(event.Write, "POST /refunds", "", "")
	s.Land(repeat, event.Applied)
	s.Reply(repeat, 200, "")
	s.Land(slow, event.Applied)
	doubled := s.Send(event.Write, "POST /refunds", "", "")
	s.Land(doubled, event.Applied)
	s.Land(doubled, event.Applied)
	refused := s.Send(event.Write, "POST /refunds", "", "")
	s.Reply(refused, 503, "")
	row := s.Send(event.Write, "INSERT credits", "", "a row")
	s.Events[len(s.Events)-1].Request.Table = "credits"
	s.Reply(row, 200, "")
	s.Land(row, event.Applied) // at its commit

	var notes []string
	for _, l := range newStory(s.Events).evidence([]int{slow, repeat, doubled, refused, row}) {
		notes = append(notes, l.Note)
	}
	if got, want := strings.Join(notes, "; "),
		"applied late, after its repeat; applied; applied twice; 503 Service Unavailable; applied again"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
