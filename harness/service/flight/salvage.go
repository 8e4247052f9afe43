package flight

import (
	"iter"
	"os"
	"time"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// salvage finishes a tape that a kill or a failing disk has cut.
func (w *writer) salvage(cut file) error {
	path := w.folder.working(cut.name)
	reader, err := tape.Open(path)
	if err != nil {
		if info, statErr := os.Stat(path); statErr == nil && info.Size() == 0 {
			return w.folder.discard(cut)
		}
		return w.folder.file(cut.name) // as it is, for a person to look at
	}
	defer reader.Close()
	lastOf := map[string]int{}
	whole, err := tape.Rewrite(path, reader.Header(), func(yield func(*event.Event, error) bool) {
		for e := range ended(reader) {
			lastOf[e.Task] = e.N
			if e = new(*e); e.Kind != event.KindClose {
				w.Redactor.Event(e)
			}
			if !yield(e, nil) {
				return
			}
		}
	})
	if err == nil {
		err = whole.Close()
	}
	if err == nil && cut.inherited {
		err = w.rejudge(cut, lastOf)
	}
	if err != nil {
		return err
	}
	w.say("finished %s, which had been cut", cut.name)
	return w.folder.file(cut.name)
}

// ended yields a tape's events as far as they can be read, and then an end if it has none.
func ended(reader *tape.Reader) iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		var end tasks.Numbering
		for e, err := range reader.All() {
			if err != nil {
				break
			}
			if end.Keep(e); !yield(e) || e.Kind == event.KindClose {
				return
			}
		}
		doubt := &event.Doubt{
			Code:   event.CodeRecordingInterrupted,
			Reason: "the recorder was killed or its disk failed, so the last tasks on this tape may lack their later calls",
			Remedy: "Look for the rest of them on the next tape.",
		}
		_ = yield(new(end.Next(event.Event{Kind: event.KindDoubt, Doubt: doubt}))) &&
			yield(new(end.Next(event.Event{Kind: event.KindClose})))
	}
}

// rejudge keeps the broken tasks of an earlier recorder, which may have died before they settled.
func (w *writer) rejudge(cut file, lastOf map[string]int) error {
	reader, err := tape.Open(w.folder.working(cut.name))
	if err != nil {
		return err
	}
	defer reader.Close()
	began, _ := time.Parse(timeInName, cut.name[:len(timeInName)]) // a wrong one only misdates the kept tapes
	tasks := map[string][]*event.Event{}
	for e, err := range reader.All() {
		if err != nil {
			return err
		}
		if tasks[e.Task] = append(tasks[e.Task], e); e.Task == "" || e.N != lastOf[e.Task] {
			continue
		}
		if _, broken := judgeAlone(reader.Header(), tasks[e.Task]); broken != nil {
			w.figures.judged(string(invariants.Violated), broken.violations)
			broken.began = began.Add(tasks[e.Task][0].At)
			if err := w.keep(broken); err != nil {
				return err
			}
		}
		delete(tasks, e.Task)
	}
	return nil
}
