package importer

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// maxOpen bounds how many running spans a request with no parent among them is compared with.
const maxOpen = 64

// A work is the spans of one trace, sorted into the agent's calls.
type work struct {
	steps []*step
	tools []*toolRun
	// own are the requests of the agent's own code, outside any tool.
	own []*span
	// cutShort has the processes of which a span was still open, or is missing, as when one is killed.
	cutShort map[*process]bool

	stepOf map[*span]*step
	runOf  map[*span]*toolRun
	// holds has the spans with a model call or a tool beneath them, and wraps those with a request.
	holds, wraps map[*span]bool
	// agents are the services that call models or run tools.
	agents map[string]bool
}

// A toolRun is one running of a tool, and the requests that it made.
type toolRun struct {
	span     *span // nil if only the model's answer shows it
	call     event.ToolCall
	requests []*span
}

// sortWork takes spans that are in order.
func sortWork(spans []*span) *work {
	w := &work{
		cutShort: map[*process]bool{}, stepOf: map[*span]*step{}, runOf: map[*span]*toolRun{},
		holds: map[*span]bool{}, wraps: map[*span]bool{}, agents: map[string]bool{},
	}
	w.findSteps(spans)
	w.findTools(spans)
	for _, s := range spans {
		if s.isOpen() || s.parent == nil && s.parentID != "" && !s.serves {
			w.cutShort[s.process] = true
		}
		if s.role == modelSpan || s.role == toolSpan {
			w.agents[s.process.service] = true
			for p := range s.ancestors() {
				w.holds[p] = true
			}
		}
	}
	requests := slices.DeleteFunc(slices.Clone(spans), func(s *span) bool { return !w.isRequest(s) })
	for _, s := range requests {
		if p := s.parent; p != nil && p.role == s.role { // one library's span around another's
			w.wraps[p] = true
		}
	}
	w.placeRequests(slices.DeleteFunc(requests, func(s *span) bool { return w.wraps[s] }))
	return w
}

// findSteps takes the innermost of nested model spans for the call.
func (w *work) findSteps(spans []*span) {
	var all []*step
	outer := map[*span]bool{}
	for _, s := range spans {
		if s.role != modelSpan {
			continue
		}
		found := &step{layers: []*span{s}}
		for p := range s.ancestors() {
			if p.role == toolSpan {
				break
			} else if p.role == modelSpan {
				found.layers, outer[p] = append(found.layers, p), true
			}
		}
		all = append(all, found)
	}
	for _, s := range all {
		if !outer[s.layers[0]] {
			s.readAnswer()
			w.steps, w.stepOf[s.layers[0]] = append(w.steps, s), s
		}
	}
}

// findTools ties each tool's span to the call that asked for it. A plain span with the name of such a call is its tool's.
func (w *work) findTools(spans []*span) {
	var latest *step
	asked := map[string]*step{} // the last to ask for a tool, by its name
	for _, s := range spans {
		if step := w.stepOf[s]; step != nil {
			latest = step
			for _, call := range step.answer.Calls {
				asked[call.Name] = step
			}
		}
		if s.role == otherSpan && asked[s.name] != nil && !s.serves {
			s.role = toolSpan
		}
		if s.role != toolSpan {
			continue
		}
		run := &toolRun{span: s, call: s.toolCall()}
		if strings.HasPrefix(run.call.Name, "(") { // Google's ADK adds a span for "(merged tools)"
			s.role = otherSpan
			continue
		}
		outer := w.runAbove(s)
		if outer != nil && outer.call.Name == run.call.Name {
			run.call = outer.call
		} else if step := asked[run.call.Name]; step != nil {
			run.call = step.claim(run.call)
		}
		if w.tools, w.runOf[s] = append(w.tools, run), run; latest != nil && outer == nil {
			latest.tools = append(latest.tools, run)
		}
	}
}

func (w *work) runAbove(s *span) *toolRun {
	for p := range s.ancestors() {
		if run := w.runOf[p]; run != nil {
			return run
		}
	}
	return nil
}

// isRequest leaves out the requests that led to the agent, and those that other services made for it.
func (w *work) isRequest(s *span) bool {
	if s.role != httpSpan && s.role != databaseSpan || w.holds[s] || len(w.agents) > 0 && !w.agents[s.process.service] {
		return false
	}
	served := false
	for p := range s.ancestors() {
		if p.role == modelSpan || p.role == toolSpan || w.holds[p] {
			break
		} else if served && p.role == httpSpan || p.role == databaseSpan && s.role == httpSpan {
			return false
		}
		served = served || p.serves
	}
	return true
}

// placeRequests gives each request to the model call or the tool above it. Some
// instrumentations make neither a parent, and then it goes to the one that was running.
func (w *work) placeRequests(requests []*span) {
	var running []*toolRun
	var latest *step
	steps, tools := w.steps, w.tools
	// Where requests do have parents, one that only ran beside a tool is not the tool's.
	linked := slices.ContainsFunc(requests, func(s *span) bool { step, run := w.above(s); return step != nil || run != nil })
	for _, s := range requests {
		middle := s.start.Add(s.duration() / 2) // clocks of spans differ by a millisecond
		for ; len(steps) > 0 && !steps[0].layers[0].start.After(middle); steps = steps[1:] {
			latest = steps[0]
		}
		for ; len(tools) > 0 && !tools[0].span.start.After(middle); tools = tools[1:] {
			running = append(running[max(len(running)-maxOpen, 0):], tools[0])
		}
		running = slices.DeleteFunc(running, func(run *toolRun) bool { return !run.span.isOpen() && run.span.end.Before(middle) })
		step, run := w.above(s)
		switch {
		case s.asksModel() && step == nil && latest != nil && latest.layers[0].end.After(middle):
			latest.attempts = append(latest.attempts, s)
		case s.asksModel() && step == nil:
			w.addBareStep(s, run)
		case s.asksModel():
			step.attempts = append(step.attempts, s)
		case step != nil || s.isMCP(): // the model's client at work, or a tool's transport
		case s.isTelemetry():
			w.own = append(w.own, s)
		default:
			if run == nil && (!linked || len(running) == 0) {
				run = w.adopt(s, running, latest)
			}
			if run == nil {
				w.own = append(w.own, s)
			} else {
				run.requests = append(run.requests, s)
			}
		}
	}
	slices.SortStableFunc(w.steps, func(a, b *step) int { return a.layers[0].start.Compare(b.layers[0].start) })
}

// above returns the nearest model call or tool among a span's ancestors.
func (w *work) above(s *span) (*step, *toolRun) {
	for p := range s.ancestors() {
		if w.stepOf[p] != nil || w.runOf[p] != nil {
			return w.stepOf[p], w.runOf[p]
		}
	}
	return nil, nil
}

// addBareStep makes a model call of a request that has no model span.
func (w *work) addBareStep(s *span, within *toolRun) {
	bare := &step{layers: []*span{s}, attempts: []*span{s}}
	bare.readAnswer()
	if w.steps = append(w.steps, bare); within != nil {
		w.holds[within.span] = true
	}
}

// adopt finds the tool of a request that has none above it: one that was running or, failing that, one that the
// model has asked for and that has no span, as tools were not traced or the process died before the span's end.
func (w *work) adopt(s *span, running []*toolRun, latest *step) *toolRun {
	if len(running) == 0 && latest != nil && s.start.After(latest.layers[0].start) {
		if latest.untraced == nil {
			for _, call := range latest.unclaimed() {
				latest.untraced = append(latest.untraced, &toolRun{call: call})
			}
			w.tools = append(w.tools, latest.untraced...)
		}
		running = latest.untraced
	}
	if len(running) == 1 {
		return running[0]
	}
	for _, run := range slices.Backward(running) {
		if slices.ContainsFunc(stringsIn(run.call.Arguments), func(value string) bool { return strings.Contains(s.url(), value) }) {
			return run
		}
	}
	return nil
}
