package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// ShowOptions say how much of a tape [Show] prints.
type ShowOptions struct {
	// Key keeps only the calls and reports that carry this idempotency key.
	Key string
	// Full prints whole bodies, headers and crash points.
	Full bool
}

// Show prints a tape as a conversation.
func Show(w io.Writer, t *tape.Tape, options ShowOptions) error {
	s := &tapePrinter{story: newStory(t.Events), options: options, heard: map[string]bool{}}
	s.paint = paletteFor(w)
	if err := s.checkKey(); err != nil {
		return err
	}
	s.line(s.in(bold, joinSet(" · ", string(t.Header.Source), t.Header.Case, format.Count(len(s.calls), "call"),
		format.Count(len(t.Events), "event"))))
	for _, lack := range t.Header.Lacks {
		s.line(s.in(yellow, "lacks: "+lack))
	}
	s.line()
	tasks := map[string]bool{}
	for _, e := range t.Events {
		tasks[e.Task] = true
	}
	delete(tasks, "")
	s.manyTasks = len(tasks) > 1
	for i := range t.Events {
		s.event(&t.Events[i])
	}
	if n := len(t.Events); n == 0 || t.Events[n-1].Kind != event.KindClose {
		s.line("\n", s.in(yellow, "The tape was cut here: its run did not finish."))
	}
	_, err := io.WriteString(w, s.String())
	return err
}

type tapePrinter struct {
	page
	*story
	options   ShowOptions
	manyTasks bool
	heard     map[string]bool // prompts that have been printed
}

const (
	showWidth  = 100
	showMargin = "                 "
)

func (s *tapePrinter) checkKey() error {
	keys := map[string]bool{}
	for i := range s.events {
		keys[s.keyOf(&s.events[i])] = true
	}
	delete(keys, "")
	switch {
	case s.options.Key == "" || keys[s.options.Key]:
		return nil
	case len(keys) == 0:
		return fmt.Errorf("no call has the key %q: this tape has no idempotency keys", s.options.Key)
	}
	return fmt.Errorf("no call has the key %q: the tape has %s", s.options.Key,
		plain(some(slices.Sorted(maps.Keys(keys)), 5)))
}

func (s *story) keyOf(e *event.Event) string {
	if call := s.callOf(e); call != nil {
		return call.Request.Key
	} else if e.Report != nil {
		return e.Report.Key
	}
	return ""
}

func (s *tapePrinter) event(e *event.Event) {
	call := s.callOf(e)
	switch {
	case s.options.Key != "" && !s.follows(e, call):
	case e.Kind == event.KindRequest:
		s.call(e, call)
	case call != nil || e.Kind == event.KindClose:
	case !s.options.Full && (e.Kind == event.KindPoint || e.Kind == event.KindSettled):
	case e.Kind == event.KindFault || e.Kind == event.KindDoubt:
		s.heading(e, yellow, describe(e))
	case messageOf(e) != nil:
		s.heading(e, bold, describe(e))
		if s.options.Full {
			s.detail("headers", headerText(messageOf(e).Header))
			s.detail("body", readable(messageOf(e).Body()))
		}
	default:
		s.heading(e, dim, describe(e))
		if e.Exit != nil {
			s.detail("stdout", e.Exit.Stdout)
			s.detail("stderr", e.Exit.Stderr)
		}
	}
}

// follows also keeps calls that name the key, such as its look-up, and the
// crashes and restarts between them.
func (s *tapePrinter) follows(e *event.Event, call *event.Exchange) bool {
	key := s.options.Key
	if call != nil && call.Request.Peer == event.Tool &&
		(strings.Contains(call.Request.URL, key) || bytes.Contains(call.Request.Body, []byte(key))) {
		return true
	}
	ofProcess := e.Kind == event.KindStart || e.Kind == event.KindExit || e.Kind == event.KindFault
	return s.keyOf(e) == key || !s.manyTasks && call == nil && ofProcess
}

func (s *tapePrinter) heading(e *event.Event, colour style, text string) {
	var task string
	if s.manyTasks && e.Task != "" {
		task = s.in(dim, "["+e.Task+"] ")
	}
	if !s.options.Full {
		text = clip(text, showWidth)
	}
	s.line(s.in(dim, stamp(e.N, e.At)), task, s.in(colour, text))
}

// detail writes a labelled part of an event: one line, or all of it.
func (s *tapePrinter) detail(label, text string) {
	if !s.options.Full {
		text = clip(brief([]byte(text)), showWidth)
	}
	for row := range strings.Lines(Printable(text)) {
		s.line(showMargin, s.in(dim, fmt.Sprintf("  %-9s ", label)), strings.TrimSuffix(row, "\n"))
		label = ""
	}
}

func (s *tapePrinter) call(e *event.Event, call *event.Exchange) {
	request, reply := call.Request, call.Reply
	s.heading(e, bold, asked(request))
	if s.options.Full {
		s.detail("request", request.Method+" "+request.URL+"\n"+headerText(request.Header)+readable(request.Body))
	} else if request.Peer == event.Model {
		s.prompts(call)
	}
	if request.Table != "" {
		s.detail("sql", gjson.GetBytes(request.Body, "sql").Str)
	}
	if request.Match != "" {
		s.detail("match", joinSet(": ", string(request.Match), request.Step))
	}
	if request.Guess != nil {
		s.detail("guess", request.Guess.Reason)
	}
	s.detail("key", request.Key)
	for _, fault := range call.Faults {
		s.detail("fault", joinSet(": ", fault.Name, fault.Detail))
	}
	if s.effect(call) != "" || len(call.Faults) > 0 {
		s.detail("upstream", s.happened(call))
	}
	switch {
	case reply == nil:
		s.detail("told", told(reply))
	case s.options.Full:
		s.detail("told", told(reply)+"\n"+headerText(reply.Header)+readable(reply.Body()))
	case reply.Answer == nil:
		s.detail("told", joinSet(" ", told(reply), brief(reply.Body())))
	case failed(reply):
		s.detail("told", told(reply))
	}
	if reply != nil && reply.Answer != nil {
		s.detail("hosted", strings.Join(wire.HostedCalls(reply.Answer), ", "))
		s.detail("says", reply.Answer.Text)
		for _, toolCall := range reply.Answer.Calls {
			s.detail("calls", joinSet(" ", toolCall.Name, brief([]byte(toolCall.Arguments))))
		}
	}
}

// prompts prints what the model is told for the first time.
func (s *tapePrinter) prompts(call *event.Exchange) {
	request, ok := wire.Recognize(call.Request.URL, call.Request.Body)
	if !ok {
		return
	}
	once := func(place int, label, text string) {
		if key := fmt.Sprint(call.Task, call.Start, place, label, text); !s.heard[key] {
			s.heard[key] = true
			s.detail(label, text)
		}
	}
	once(0, "system", request.System)
	for i, message := range request.Messages {
		if message.Role == wire.User {
			once(i, "user", message.Text)
		}
		for _, result := range message.Results {
			once(i, "result", result.Content)
		}
	}
}

func headerText(header map[string][]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fmt.Fprintf(&text, "%s: %s\n", name, strings.Join(header[name], ", "))
	}
	return text.String()
}

// readable indents a body that is JSON.
func readable(body []byte) string {
	var indented bytes.Buffer
	switch {
	case !utf8.Valid(body):
		return brief(body)
	case json.Indent(&indented, body, "", "  ") == nil:
		return indented.String()
	}
	return string(body)
}
