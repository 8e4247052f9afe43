package reports

import (
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxEvents is how much of a tape a report holds.
const maxEvents = 1000

// An excerpt is the part of a tape that shows a finding.
type excerpt struct {
	*story
	partial bool
	err     error // why the tape could not be read, or not to its end
}

// excerptOf reads a finding's tape, once for all formats.
func (r *report) excerptOf(f *Finding) *excerpt {
	if r.excerpts == nil {
		r.excerpts = map[string]*excerpt{}
	}
	key := f.ID + f.Tape
	if r.excerpts[key] == nil {
		r.excerpts[key] = readExcerpt(f.Tape, f.Task, f.Events)
	}
	return r.excerpts[key]
}

// readExcerpt returns all of a short tape. Of a long one it keeps the cited
// events, their calls, and as much of the task as fits.
func readExcerpt(path, task string, cited []int) *excerpt {
	if path == "" {
		return &excerpt{story: newStory(nil)}
	}
	wanted, last := map[int]bool{}, 0
	if len(cited) > maxEvents/4 {
		cited = slices.Concat(cited[:maxEvents/8], cited[len(cited)-maxEvents/8:])
	}
	for _, n := range cited {
		wanted[n] = true
		last = max(last, n)
	}

	var events []event.Event
	partial := false
	err := scan(path, func(e *event.Event) bool {
		if wanted[e.N] && e.Call != 0 {
			wanted[e.Call] = true
		}
		if partial = len(events) == maxEvents; !partial {
			events = append(events, *e)
		}
		return !partial || e.N < last
	})
	if !partial || err != nil || last == 0 && task == "" {
		return &excerpt{newStory(events), partial, err}
	}

	events = nil
	awaited := 0             // replies to the calls that are kept
	starts := map[int]bool{} // those that had the task
	err = scan(path, func(e *event.Event) bool {
		roomy := len(events) < maxEvents
		opens := e.Call == 0 || e.Kind == event.KindRequest
		if e.Launch != nil && slices.Contains(e.Launch.Tasks, task) {
			starts[e.Start] = true
		}
		context := opens && task != "" && e.Task == task || e.Kind == event.KindPhase || e.Kind == event.KindHeal ||
			starts[e.Start] && (e.Launch != nil || e.Exit != nil)
		if wanted[e.N] || wanted[e.Call] || roomy && context {
			events = append(events, *e)
			switch e.Kind {
			case event.KindRequest:
				wanted[e.N] = true
				awaited++
			case event.KindReply:
				awaited--
			default:
			}
		}
		ended := !roomy || task == "" || e.Kind == event.KindSettled && e.Task == task
		return e.N < last || awaited > 0 || !ended
	})
	return &excerpt{newStory(events), true, err}
}

// scan streams a tape's events until visit returns false.
func scan(path string, visit func(*event.Event) bool) error {
	reader, err := tape.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	for e, err := range reader.All() {
		if err != nil || !visit(e) {
			return err
		}
	}
	return nil
}
