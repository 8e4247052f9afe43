// Package flight is the flight recorder: it keeps a proxy's latest traffic in a folder, for as long as that runs.
//
// Events pass two goroutines. The first sorts them into tasks, and judges each task when it settles. It waits for
// nothing, so the proxy may wait for it. The second writes the tapes, and misses events if it falls too far behind.
package flight

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

const (
	tick = time.Second
	// closeWithin is how long Close waits for a disk.
	closeWithin = 30 * time.Second
)

// Options configure a [Recorder].
type Options struct {
	Folder string
	Limits
	// Header is that of every tape.
	Header tape.Header
	// Redactor is the one that the events have passed through.
	Redactor *redact.Redactor
	// Log is told of findings, and of trouble with the disk.
	Log io.Writer

	// Tests stand in for the disk's own figure, and lower maxBacklog.
	freeSpace func() (int64, error)
	backlog   int64
}

// A Recorder takes a proxy's events, and keeps a folder of tapes.
type Recorder struct {
	began   time.Time
	events  chan event.Event
	figures *figures
	said    chan string
	// written is closed when the disk has all that it will get, and ended when the log has too.
	written, ended chan struct{}
	err            error // set before written is closed
}

// Open takes the folder over, with the tapes that an earlier recorder left there. The caller closes the recorder.
func Open(o Options) (*Recorder, error) {
	if err := o.Complete(); err != nil {
		return nil, err
	}
	files, err := openFolder(o)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		began: time.Now(), events: make(chan event.Event, 256), figures: newFigures(),
		said: make(chan string, 256), written: make(chan struct{}), ended: make(chan struct{}),
	}
	queue := newBacklog(cmp.Or(o.backlog, maxBacklog), r.figures, r.say)
	judge := &judge{header: o.Header, figures: r.figures, say: r.say}
	go r.sort(newSorter(o, r.figures, queue.write, func(t *task) {
		if broken := judge.settle(t.events); broken != nil {
			broken.began = r.began.Add(t.events[0].At)
			queue.keep(broken)
		}
		queue.release(t)
	}), queue)
	go func() {
		defer close(r.written)
		w := &writer{Options: o, began: r.began, folder: files, queue: queue, figures: r.figures, say: r.say}
		r.err = errors.Join(w.run(), files.close())
	}()
	go r.log(o.Log)
	return r, nil
}

// Observe takes the proxy's next event. It never waits for the disk.
func (r *Recorder) Observe(e *event.Event) {
	own := *e
	own.At = time.Since(r.began)
	r.events <- own
}

func (r *Recorder) sort(s *sorter, queue *backlog) {
	defer queue.close()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case e, open := <-r.events:
			if !open {
				s.settleAll()
				return
			}
			s.observe(&e)
		case <-ticker.C:
			s.settleQuiet(time.Since(r.began))
		}
	}
}

// say drops what the log cannot take, since that may be on the disk that has failed.
func (r *Recorder) say(format string, args ...any) {
	select {
	case r.said <- fmt.Sprintf(format, args...):
	default:
	}
}

func (r *Recorder) log(to io.Writer) {
	defer close(r.ended)
	show := func(line string) { fmt.Fprintf(to, "mishap: %s\n", reports.Printable(line)) }
	for {
		select {
		case line := <-r.said:
			show(line)
		case <-r.written:
			for len(r.said) > 0 {
				show(<-r.said)
			}
			return
		}
	}
}

// Metrics serves the recorder's figures to Prometheus.
func (r *Recorder) Metrics() http.Handler { return r.figures.handler() }

// Close judges the tasks that are open, and finishes the tapes. No event may follow.
func (r *Recorder) Close() error {
	close(r.events)
	select {
	case <-r.ended:
		return r.err
	case <-time.After(closeWithin):
		return fmt.Errorf("the disk has not taken the last tapes in %v; the next start finishes what it has", closeWithin)
	}
}
