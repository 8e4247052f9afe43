package reports

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/event"
)

// describe words an event that is not a request, an outcome or a reply.
func describe(e *event.Event) string {
	switch {
	case hitsCommit(e):
		return "fault " + e.Fault.Name + " at " + e.Fault.Step + ": " + e.Fault.Detail
	case e.Fault != nil:
		return joinSet(": ", "fault "+e.Fault.Name, e.Fault.Detail)
	case e.Job != nil:
		return joinSet(" for ", joinSet(" ", "task", e.Task), e.Job.Tenant)
	case e.Launch != nil && e.Launch.Cause != event.First:
		return fmt.Sprintf("start %d: %s", e.Start, e.Launch.Cause)
	case e.Kind == event.KindStart:
		return "the agent started"
	case e.Delivery != nil && e.Delivery.Request != nil:
		return describeRequest(e.Delivery)
	case e.Claim != nil && e.Claim.Answer != nil:
		return describeAnswer(e.Claim)
	case e.Delivery != nil && e.Delivery.Cause != event.First:
		return "delivered again: " + string(e.Delivery.Cause)
	case e.Delivery != nil:
		return "delivered"
	case e.Claim != nil:
		return "the agent's answer: " + string(e.Claim.State)
	case e.Point != nil:
		return "reached " + e.Point.Name
	case e.Report != nil:
		return describeReport(e.Report)
	case e.Exit != nil:
		return describeExit(e.Exit)
	case e.Kind == event.KindVerify && e.Check.Success:
		return "the verify command passed"
	case e.Kind == event.KindVerify:
		return joinSet(": ", "the verify command failed", brief([]byte(e.Check.Output)))
	case e.Check != nil && e.Check.Success:
		return "the check command saw success"
	case e.Check != nil:
		return "the check command saw no success"
	case e.Touch != nil:
		return "the agent " + e.Touch.String()
	case e.Doubt != nil:
		return "doubt: " + e.Doubt.Reason
	}
	wording := map[event.Kind]string{
		event.KindOrphan: "left running:", event.KindHeal: "every fault stopped",
		event.KindSettled: "the task was settled", event.KindClose: "end of the tape",
	}
	return joinSet(" ", cmp.Or(wording[e.Kind], string(e.Kind)), e.Text)
}

// attributed is describe, and also says whose start an event is, on a tape that has several tasks.
func (s *story) attributed(e *event.Event) string {
	tasks := s.tasksOf[e.Start]
	if e.Launch == nil && e.Exit == nil || len(tasks) == 0 || !s.crowded {
		return describe(e)
	}
	return describe(e) + " (it had " + some(tasks, 4) + ")"
}

func hitsCommit(e *event.Event) bool {
	return e.Fault != nil && e.Call == 0 && strings.HasPrefix(e.Fault.Step, event.CommitPrefix)
}

func describeReport(report *event.Report) string {
	var token, lasts string
	if report.Token != 0 {
		token = fmt.Sprint("token ", report.Token)
	}
	if report.For != 0 {
		lasts = "for " + format.Span(report.For)
	}
	about := joinSet(" ", cmp.Or(report.Tool, report.Resource, report.Intent), report.Arguments, token, lasts)
	return joinSet(": ", joinSet(" ", report.Name, report.State), joinSet(", ", about, report.Reason))
}

func describeExit(exit *event.Exit) string {
	if exit.Stop == event.Dismissed && exit.Crash != "" {
		return "a process of the service had crashed: " + exit.Crash
	}
	stopped := map[event.Stop]string{
		event.Killed: "the agent was killed", event.Terminated: "the agent ended after SIGTERM",
		event.Dismissed: "the service was stopped, as it had no more to do",
		event.Cancelled: "the agent ended after the signal to cancel",
		event.Wall:      "the agent was still running at the wall",
		event.Runaway:   "the agent was cut off for making too many calls",
	}
	return joinSet(": ", cmp.Or(stopped[exit.Stop], fmt.Sprint("the agent exited with ", exit.Code)), exit.Crash)
}

// stamp is the margin of an event's line.
func stamp(n int, at time.Duration) string {
	return fmt.Sprintf("%7s %6.2fs  ", fmt.Sprint("#", n), at.Seconds())
}
