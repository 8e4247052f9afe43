package reports

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape/event"
)

// A line is one event that shows a violation. Its text is safe to print.
type line struct {
	N     int    `json:"n"`
	Stamp string `json:"stamp"`
	Text  string `json:"text"`
	Note  string `json:"note,omitempty"`
	Fault bool   `json:"fault,omitempty"`
}

const (
	lineWidth    = 72
	maxLines     = 12
	maxPageLines = 40
)

func (l line) String() string { return l.Stamp + joinSet("   ", l.Text, l.Note) }

// evidence is the lines that show a violation, cut and aligned for a terminal.
func (s *story) evidence(cited []int) []line {
	return alignNotes(elide(s.linesOf(cited, describe), maxLines))
}

// fullEvidence also has the first firing of each other fault that the task met.
func (s *story) fullEvidence(cited []int, task string) []line {
	if len(cited) == 0 {
		return nil
	}
	lines, shown := s.linesOf(cited, s.attributed), map[string]bool{}
	for i := range s.events {
		if e := &s.events[i]; e.Fault != nil && slices.ContainsFunc(lines, func(l line) bool { return l.N == e.N }) {
			shown[e.Fault.Name] = true
		}
	}
	for i := range s.events {
		if e := &s.events[i]; e.Fault != nil && !shown[e.Fault.Name] && (task == "" || e.Task == "" || e.Task == task) {
			shown[e.Fault.Name] = true
			lines = append(lines, line{N: e.N, Stamp: stamp(e.N, e.At), Text: plain(describe(e)), Fault: true})
		}
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.N, b.N) })
	return elide(lines, maxPageLines)
}

// linesOf words the cited events and the faults that hit their calls or their starts' commits. A
// request and its outcome share a line.
func (s *story) linesOf(cited []int, describe func(*event.Event) string) []line {
	isCited, citedCalls, written := map[int]bool{}, map[int]bool{}, map[int]bool{}
	citedStarts := map[int]bool{}
	for _, n := range cited {
		isCited[n] = true
	}
	for i := range s.events {
		if call := s.callOf(&s.events[i]); call != nil && isCited[s.events[i].N] {
			citedCalls[call.N] = true
		}
		if isCited[s.events[i].N] {
			citedStarts[s.events[i].Start] = true
		}
	}
	var lines []line
	for i := range s.events {
		e := &s.events[i]
		l, call := line{N: e.N, Stamp: stamp(e.N, e.At), Fault: e.Kind == event.KindFault}, s.callOf(e)
		switch {
		case hitsCommit(e) && citedStarts[e.Start]:
			l.Text = describe(e)
		case !isCited[e.N] && (!l.Fault || !citedCalls[e.Call]):
			continue
		case call == nil || l.Fault:
			l.Text = describe(e)
		case e.Kind == event.KindReply:
			l.Text = joinSet(" → ", asked(call.Request), said(e.Reply))
			l.Note = told(e.Reply)
		case written[call.N] && (call.Reply == nil || e.N < call.ReplyN):
			continue
		default:
			written[call.N] = true
			l.Text = asked(call.Request)
			l.Note = s.effect(call)
			if l.Note == "" && !isCited[call.ReplyN] {
				l.Note = told(call.Reply)
			}
		}
		width := lineWidth
		if l.Note == "" {
			width += lineWidth / 2
		}
		l.Text = plain(clip(l.Text, width))
		l.Note = plain(l.Note)
		lines = append(lines, l)
	}
	return lines
}

// elide keeps the beginning and the end of a long list.
func elide(lines []line, limit int) []line {
	if len(lines) <= limit {
		return lines
	}
	head, tail := limit/2, limit/3
	more := format.Count(len(lines)-head-tail, "more event")
	gap := line{Stamp: strings.Repeat(" ", len(lines[head].Stamp)), Text: "… " + more}
	return slices.Concat(lines[:head], []line{gap}, lines[len(lines)-tail:])
}

func alignNotes(lines []line) []line {
	width := 0
	for _, l := range lines {
		if l.Note != "" {
			width = max(width, utf8.RuneCountInString(l.Text))
		}
	}
	for i, l := range lines {
		if l.Note != "" {
			lines[i].Text += strings.Repeat(" ", width-utf8.RuneCountInString(l.Text))
		}
	}
	return lines
}
