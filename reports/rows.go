package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A row is a call with all its events, or one other event, on a run's timeline.
type row struct {
	// Kind is call, fault, crash or note.
	Kind string `json:"kind"`
	Lane string `json:"lane"`
	// Ticks are its events; the first names the row.
	Ticks []tick `json:"ticks"`
	// Until is the number of the answer to a caller's request.
	Until    int    `json:"until,omitempty"`
	Text     string `json:"text"`
	Happened string `json:"happened,omitempty"`
	Told     string `json:"told,omitempty"`
	Said     string `json:"said,omitempty"`
	Failed   bool   `json:"failed,omitempty"`
	// Minor rows are bookkeeping, or belong to a task that the violation does not touch.
	Minor bool   `json:"minor,omitempty"`
	Key   string `json:"key,omitempty"`
	Task  string `json:"task,omitempty"`
	Sent  []part `json:"sent,omitempty"`
	Got   []part `json:"got,omitempty"`
}

type tick struct {
	N      int     `json:"n"`
	At     float64 `json:"at"` // in seconds
	Fault  string  `json:"fault,omitempty"`
	Effect bool    `json:"effect,omitempty"` // something changed upstream
}

// A part is a titled piece of a request, a reply or a process's output.
type part struct {
	Title  string `json:"title"`
	Text   string `json:"-"`
	TextAt int    `json:"text"` // in the view's texts
	Folded bool   `json:"folded,omitempty"`
}

// rows lays the story out, sharing budget bytes among its bodies.
func (s *story) rows(cited []int, budget int) []row {
	limit := min(64<<10, max(256, budget/(1+4*len(s.calls))))
	rows, place, lanes := []row{}, map[int]int{}, s.lanes()
	for i := range s.events {
		e := &s.events[i]
		t := tick{N: e.N, At: e.At.Seconds()}
		if e.Fault != nil {
			t.Fault = joinSet(": ", e.Fault.Name, e.Fault.Detail)
		} else if e.Outcome != nil {
			t.Effect = e.Outcome.Effect == event.Applied || e.Outcome.Effect == event.Undone
		}
		var r row
		switch call := s.callOf(e); {
		case e.Kind == event.KindClose:
			continue
		case e.Kind == event.KindRequest && call != nil:
			r = s.callRow(call)
		case call != nil:
			rows[place[call.N]].Ticks = append(rows[place[call.N]].Ticks, t)
			continue
		default:
			r = s.eventRow(e)
		}
		place[e.N] = len(rows)
		r.Lane = lanes.of(e)
		r.Ticks = []tick{t}
		r.Task = e.Task
		r.Key = s.keyOf(e)
		r.Text = clip(r.Text, 400)
		r.Said = clip(r.Said, 400)
		r.Sent = trimParts(r.Sent, limit)
		r.Got = trimParts(r.Got, limit)
		rows = append(rows, r)
	}
	s.pairAnswers(rows, place)
	markBystanders(rows, cited)
	return rows
}

func markBystanders(rows []row, cited []int) {
	involved := map[string]bool{}
	for i, r := range rows {
		if slices.ContainsFunc(r.Ticks, func(t tick) bool { return slices.Contains(cited, t.N) }) {
			rows[i].Minor = false
			if r.Task != "" {
				involved[r.Task] = true
			}
		}
	}
	for i, r := range rows {
		if len(involved) > 0 && r.Task != "" && !involved[r.Task] {
			rows[i].Minor = true
		}
	}
}

func (s *story) callRow(call *event.Exchange) row {
	request, reply := call.Request, call.Reply
	r := row{
		Kind: "call", Text: asked(request), Happened: s.happened(call),
		Told: told(reply), Said: said(reply), Failed: reply == nil || failed(reply),
	}
	address := request.Method + " " + request.URL
	talk := conversation(request)
	r.Sent = []part{
		{Title: "Conversation", Text: talk},
		{Title: "Body", Text: readable(request.Body), Folded: talk != ""},
		{Title: "Address and headers", Text: address + "\n" + headerText(request.Header), Folded: len(request.Body) > 0},
	}
	if reply != nil {
		var answer string
		if reply.Answer != nil {
			answer = turn(reply.Answer.Text, reply.Answer.Calls, nil)
		}
		r.Got = []part{
			{Title: "Answer", Text: answer},
			{Title: "Body", Text: readable(reply.Body()), Folded: answer != ""},
			{Title: "Headers", Text: headerText(reply.Header), Folded: true},
		}
	}
	return r
}

// conversation gives the last turns of a model call, which are what is new in it.
func conversation(request *event.Request) string {
	if request.Peer != event.Model {
		return ""
	}
	decoded, ok := wire.Recognize(request.URL, request.Body)
	if !ok {
		return ""
	}
	var turns []string
	earlier := max(0, len(decoded.Messages)-4)
	if earlier > 0 {
		turns = append(turns, "… "+format.Count(earlier, "earlier message"))
	} else if decoded.System != "" {
		turns = append(turns, "system: "+clip(decoded.System, 600))
	}
	for _, message := range decoded.Messages[earlier:] {
		role := string(message.Role)
		if len(message.Results) > 0 {
			role = "tool"
		}
		turns = append(turns, role+": "+turn(message.Text, message.Calls, message.Results))
	}
	return strings.Join(turns, "\n\n")
}

func turn(text string, calls []event.ToolCall, results []wire.ToolResult) string {
	parts := []string{text}
	for _, call := range calls {
		parts = append(parts, fmt.Sprintf("%s(%s)", call.Name, call.Arguments))
	}
	for _, result := range results {
		parts = append(parts, result.Content)
	}
	return joinSet("\n", parts...)
}

func (s *story) eventRow(e *event.Event) row {
	r := row{Kind: "note", Text: s.attributed(e)}
	switch {
	case e.Request != nil: // it has no exchange of its own
		r.Text = fmt.Sprintf("the agent asked for the rest of the reply to #%d", e.Request.Resumes)
	case e.Reply != nil:
		r.Text = fmt.Sprintf("the reply to #%d: %s", e.Call, told(e.Reply))
	case e.Fault != nil:
		r.Kind = "fault"
	case e.Exit != nil:
		if e.Exit.Stop != "" && e.Exit.Stop != event.Dismissed || e.Exit.Crash != "" {
			r.Kind = "crash"
		}
		r.Got = []part{{Title: "Standard output", Text: e.Exit.Stdout}, {Title: "Standard error", Text: e.Exit.Stderr}}
	case e.Delivery != nil && e.Delivery.Request != nil:
		r.Sent = messageParts(e.Delivery.Request)
	case e.Claim != nil && e.Claim.Answer != nil:
		r.Got, r.Failed = messageParts(e.Claim.Answer), e.Claim.State == event.ClaimFailed
	case e.Check != nil:
		r.Got = []part{{Title: "Output", Text: e.Check.Output}}
	case e.Doubt != nil:
		r.Failed = true
		r.Got = []part{{Title: "Remedy", Text: e.Doubt.Remedy}}
	case e.Point != nil:
		r.Minor = true
	case e.Report != nil:
		r.Minor = !slices.Contains(majorReports, e.Report.Name)
	default:
		// A start and its exit already show what their delivery and claim say.
		r.Minor = e.Kind == event.KindTask || e.Kind == event.KindSettled ||
			e.Delivery != nil && e.Delivery.Cause == event.First || e.Claim != nil && e.Start != 0
	}
	return r
}

var majorReports = []string{event.Ledger, event.End, event.Cancel, event.KillSwitch, event.Breaker, event.Approval}

func trimParts(parts []part, limit int) (kept []part) {
	for _, p := range parts {
		if short := clip(p.Text, limit); short != p.Text {
			p.Text = fmt.Sprintf("%s\n(%s in all: see mishap show --full)", short, format.Count(len(p.Text), "byte"))
		}
		if p.Text = strings.TrimSpace(p.Text); p.Text != "" {
			kept = append(kept, p)
		}
	}
	return kept
}
