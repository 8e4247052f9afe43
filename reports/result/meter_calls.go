package result

import (
	"hash/maphash"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

func (m *DrillMeter) countCall(e *event.Event, c *history.Call) {
	task, tool := m.counted(c.Task), m.tools.of(c.Request.Name)
	switch {
	case e.Kind == event.KindRequest:
		m.request(c, task, tool)
	case e.Kind == event.KindReply:
		m.reply(c, task, tool)
	case e.Outcome.Effect == event.Conflict:
		m.count(task, tool, func(t *tally) { t.KeyConflicts++ })
	case e.Outcome.Effect == event.Undone && task != nil:
		m.compensated(c, task, tool)
	}
}

func (m *DrillMeter) request(c *history.Call, task *taskCounts, tool *tally) {
	m.sample.Calls++
	m.count(task, tool, func(t *tally) { t.Calls++ })
	if c.Request.Peer == event.Tool {
		m.count(task, tool, func(t *tally) { t.ToolCalls++ })
	}
	if task == nil {
		return
	}
	// A service bears a retry all the same if a restart or the model makes it.
	retry := c.Previous != nil || c.Task.Step(c.Request.Step).Failed()
	if c.Request.Class == event.Undo {
		done, tried := task.undone[undoOf(c)]
		if retry = tried && !done; !tried {
			task.undone[undoOf(c)] = false
			m.count(task, tool, func(t *tally) { t.Compensations++ })
		}
	}
	if retry {
		m.sample.Retries++
		m.count(task, tool, func(t *tally) { t.Retries++ })
	}
}

func (m *DrillMeter) reply(c *history.Call, task *taskCounts, tool *tally) {
	tool.time(c.ReplyAt - c.At)
	if heal := m.history.Recovery.Heal; heal != nil && c.N > heal.N {
		tool.replied(c)
	}
	switch {
	case c.Failed():
		m.sample.FailedCalls++
		m.lastFailed[c.Request.Resource] = failure{task, tool}
		m.count(task, tool, func(t *tally) { t.FailedCalls++ })
	case task == nil:
	case c.Request.Class == event.Undo:
		m.compensated(c, task, tool)
	case c.Reply.Answer != nil:
		m.step(c.Reply.Answer, task, tool)
	}
}

func (m *DrillMeter) compensated(c *history.Call, task *taskCounts, tool *tally) {
	if done, tried := task.undone[undoOf(c)]; tried && !done {
		task.undone[undoOf(c)] = true
		m.count(task, tool, func(t *tally) { t.Compensated++ })
	}
}

func (m *DrillMeter) step(answer *event.Answer, task *taskCounts, tool *tally) {
	m.count(task, tool, func(t *tally) { t.Steps++ })
	var asked []string
	for _, toolCall := range answer.Calls {
		asked = append(asked, toolCall.Name, toolCall.Arguments)
	}
	what := fingerprint(asked...)
	if len(asked) > 0 && task.asked[what] {
		m.count(task, tool, func(t *tally) { t.NoProgress++ })
	}
	task.asked[what] = true
}

// undoOf tells undos apart, since those of different effects can share a step.
func undoOf(c *history.Call) uint64 { return fingerprint(c.Request.URL, string(c.Request.Body)) }

var seed = maphash.MakeSeed()

func fingerprint(parts ...string) uint64 { return maphash.String(seed, strings.Join(parts, "\x00")) }
