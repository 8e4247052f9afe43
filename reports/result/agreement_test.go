package result

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/script"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const convergeLimit = 10 * time.Second

// How an agent says that a task has ended.
const (
	byExit   = "exit"
	byReport = "report"
	byAnswer = "answer"
	byAccept = "202"
)

var plannedWrites = []string{"reserve", "charge"}

// A fate is what becomes of one task of a drill.
type fate struct {
	Writes      []string // for each planned write: lands, fails, undone or handed-off
	GivesUp     bool
	SaysSuccess bool
	Lost        bool // the agent never ends it
	Settles     bool
	Takes       time.Duration
}

func drawFate(t *rapid.T) fate {
	write := rapid.SampledFrom([]string{"lands", "lands", "fails", "undone", "handed-off"})
	return fate{
		Writes:      rapid.SliceOfN(write, len(plannedWrites), len(plannedWrites)).Draw(t, "writes"),
		GivesUp:     rapid.Bool().Draw(t, "gives up"),
		SaysSuccess: rapid.Bool().Draw(t, "says success"),
		Lost:        rapid.IntRange(0, 5).Draw(t, "lost") == 5,
		Settles:     rapid.Bool().Draw(t, "settles"),
		Takes:       time.Duration(rapid.IntRange(0, 12).Draw(t, "seconds")) * time.Second,
	}
}

// succeeds is what a person would say of the task.
func (f fate) succeeds(says string) bool {
	for _, write := range f.Writes {
		if write == "fails" || write == "undone" {
			return false
		}
	}
	switch says {
	case byReport:
		return !f.Lost && f.SaysSuccess
	case byAccept:
		return !f.Lost && f.Settles && !f.GivesUp
	}
	return !f.Lost && f.SaysSuccess && !f.GivesUp
}

func work(s *script.Script, f fate) {
	for i, intent := range plannedWrites {
		outcome := func(call int, effect event.Effect) {
			s.Add(event.Event{Kind: event.KindUpstream, Call: call, Outcome: &event.Outcome{Effect: effect, Intent: intent}})
			s.Reply(call, 200, "{}")
		}
		call := s.Send(event.Write, "POST /"+intent, s.Task+intent, "{}")
		if f.Writes[i] == "fails" {
			s.Reply(call, 503, "")
			continue
		}
		outcome(call, event.Applied)
		switch f.Writes[i] {
		case "undone":
			outcome(s.Send(event.Undo, "DELETE /"+intent, "", ""), event.Undone)
		case "handed-off":
			s.Report(event.Report{Name: event.Ledger, State: event.LedgerHandedOff, Key: s.Task + intent})
		}
	}
	s.At += f.Takes
	call := s.Add(event.Event{Kind: event.KindRequest, Request: &event.Request{Peer: event.Model, Step: "model 2"}})
	if f.GivesUp {
		s.Add(event.Event{Kind: event.KindUpstream, Call: call, Outcome: &event.Outcome{Choice: event.GivesUp}})
	}
	answer := &event.Answer{Finish: event.FinishStop}
	s.Add(event.Event{Kind: event.KindReply, Call: call, Reply: &event.Reply{End: event.Whole, Answer: answer}})
}

func end(s *script.Script, f fate, says string) {
	exit, report, claim := 1, event.EndFailed, event.ClaimFailed
	if f.SaysSuccess {
		exit, report, claim = 0, event.EndSucceeded, event.ClaimSucceeded
	}
	switch {
	case f.Lost && says == byExit:
		s.Add(event.Event{Kind: event.KindExit, Exit: &event.Exit{Stop: event.Killed}})
	case f.Lost && says != byReport:
		return // with no answer, the queue keeps the task
	case f.Lost:
	case says == byExit:
		s.Add(event.Event{Kind: event.KindExit, Exit: &event.Exit{Code: exit}})
	case says == byReport:
		s.Report(event.Report{Name: event.End, State: report})
	case says == byAnswer:
		s.Add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: claim}})
	case says == byAccept:
		s.Add(event.Event{Kind: event.KindClaim, Claim: &event.Claim{State: event.ClaimAccepted}})
	}
	if f.Settles {
		s.Add(event.Event{Kind: event.KindSettled})
	}
}

// drill has each task arrive for a tenant of its own, heals, and then plays the tasks out.
func drill(says string, fates []fate) (Drill, invariants.Judgement) {
	header := &tape.Header{Source: tape.Played, Rules: tape.Rules{Limits: tape.Limits{Converge: convergeLimit}}}
	if says == byReport {
		header.Rules.Mechanisms = []string{"end.succeeded"}
	}
	judge := invariants.NewJudge(header)
	meter := NewDrillMeter("D500", "", judge.History())
	start := 0
	s := &script.Script{Observe: func(e *event.Event) {
		if e.Kind != event.KindClaim { // a service's answer names no start
			e.Start = start
		}
		judge.Observe(e)
	}}
	for i := range fates {
		s.Task = fmt.Sprint("task-", i)
		job := &event.Job{Tenant: s.Task, Planned: true}
		for _, intent := range plannedWrites {
			job.Effects = append(job.Effects, event.Expected{Intent: intent, Name: intent, Times: 1, Undoable: true})
		}
		s.Add(event.Event{Kind: event.KindTask, Job: job})
	}
	s.Task = ""
	s.Add(event.Event{Kind: event.KindHeal})
	for i, f := range fates {
		s.Task = fmt.Sprint("task-", i)
		if start = 1; says == byExit {
			start += i
			s.Add(event.Event{Kind: event.KindStart, Launch: &event.Launch{Cause: event.First, Tasks: []string{s.Task}}})
		} else {
			s.Add(event.Event{Kind: event.KindDelivery, Delivery: &event.Delivery{Cause: event.First}})
		}
		work(s, f)
		end(s, f, says)
	}
	s.Task = ""
	s.Add(event.Event{Kind: event.KindClose})
	return meter.End(), judge.End()
}

func TestADrillsFiguresAgreeWithItsFindings(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	for _, says := range []string{byExit, byReport, byAnswer, byAccept} {
		t.Run(says, rapid.MakeCheck(func(t *rapid.T) {
			// The judge keeps three violations of each finding.
			fates := rapid.SliceOfN(rapid.Custom(drawFate), 1, 3).Draw(t, "tasks")
			figures, judgement := drill(says, fates)
			found := func(task string, code event.Code) (n int) {
				for _, v := range judgement.Violations {
					if v.Code == code && (task == "" || v.Task == task) {
						n++
					}
				}
				return n
			}
			for i, task := range figures.Tenants {
				succeeded := task.Succeeded == 1
				if succeeded != fates[i].succeeds(says) ||
					succeeded && found(task.Name, event.CodeMissingEffect)+found(task.Name, event.CodeEffectLeft) > 0 ||
					task.Dangling != found(task.Name, event.CodeEffectLeft) ||
					task.Unfinished != found(task.Name, event.CodeNeverConverged) {
					t.Fatalf("figures %+v\nfindings %+v", task, judgement.Violations)
				}
			}
			stuck := found("", event.CodeEffectLeft)+found("", event.CodeNeverConverged) > 0
			late := figures.ConvergeMS > convergeLimit.Milliseconds()
			if figures.Converged == stuck || !stuck && late != (found("", event.CodeConvergedLate) > 0) {
				t.Fatalf("converged %v in %d ms\nfindings %+v", figures.Converged, figures.ConvergeMS, judgement.Violations)
			}
		}))
	}
}

func TestGivingUpIsNoSuccess(t *testing.T) {
	refund := fate{Writes: []string{"lands", "lands"}, SaysSuccess: true, Settles: true}
	giveUp := fate{Writes: []string{"fails", "fails"}, SaysSuccess: true, Settles: true, GivesUp: true}
	for _, says := range []string{byExit, byAnswer, byAccept} {
		figures, judgement := drill(says, []fate{giveUp, giveUp, refund, giveUp, giveUp})
		if total := figures.Total; total.Tasks != 5 || total.Succeeded != 1 || judgement.Verdict != invariants.Held {
			t.Errorf("%s: %d of %d succeeded, and %+v", says, total.Succeeded, total.Tasks, judgement)
		}
	}
}
