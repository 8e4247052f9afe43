package filewrite

import (
	"errors"
	"net/url"
	"os"
	"syscall"

	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// longestStreak is how many writes in a row to one file are calls, unless they are described. More would show nothing new.
const longestStreak = 3

// A Start is the files as one start of the agent changes them. It is a [supervisor.Editor].
type Start struct {
	*Files
	Link *proxy.Link
	// N is the start's number.
	N int

	// writing has the WAL databases whose write lock the start holds, by path.
	writing map[string]*lockedWrite
}

// Covers reports whether a file's changes are calls, or those of the database that it belongs to.
func (s *Start) Covers(path string) bool {
	base, suffix := splitSuffix(path)
	return s.Name(path) != "" || suffix != "" && s.Name(base) != ""
}

// A pending change is on the tape, and has not been made.
type pending struct {
	*Change
	file    *file
	changes int // of the file, when this one was described
	writes  []*proxy.Write
	point   event.Point
}

// Edit lets faults hit an edit that changes state, and applies it.
func (s *Start) Edit(e *supervisor.Edit) error {
	if task, point := s.atLock(e); point.Site != "" {
		return s.failure(s.Link.Point(task, point))
	}
	s.mu.Lock()
	p, err := s.tape(e)
	s.mu.Unlock()
	if p == nil {
		return s.failure(err)
	}
	task, point := p.writes[0].Task(), p.point
	if !p.made {
		err = s.Link.Point(task, point)
	}
	if errors.Is(err, fault.ErrTorn) {
		err = s.tear(e, p)
	}
	if err != nil {
		s.noteCut(p)
		p.fail(err)
		return s.failure(err)
	}
	if err := s.apply(e, p); err != nil {
		return s.failure(err)
	}
	if point.After = true; s.putOff(e, task, point) {
		return nil
	}
	return s.failure(s.Link.Point(task, point))
}

func (s *Start) tape(e *supervisor.Edit) (*pending, error) {
	if s.Link.IsCut() {
		return nil, proxy.ErrSevered
	}
	var open openFiles
	defer open.close()
	path, suffix := s.subject(e, &open)
	c := s.change(e, path, suffix, &open)
	if c == nil || c.Name == "" {
		return nil, nil
	}
	c.Start = s.N
	p := &pending{Change: c, file: s.at(path), changes: s.at(path).changes}
	streak := s.lengthenStreak(p)
	var requests []*event.Request
	if s.Describe != nil {
		requests = s.Describe(c)
	}
	if len(requests) == 0 && (streak > longestStreak || s.IsLog != nil && s.IsLog(c.Name)) {
		return nil, nil
	} else if len(requests) == 0 {
		requests = append(requests, c.bookkeeping())
	}
	for _, request := range requests {
		write := s.Link.Write(request)
		if write == nil {
			return nil, proxy.ErrSevered
		}
		p.writes = append(p.writes, write)
	}
	p.point = proxy.CommitOf(p.writes)
	p.point.File, p.point.Edit, p.point.Made = c.Name, edits[c.Kind], c.made
	p.point.Lost = p.file.loss.after(c)
	if c.Kind == Written {
		p.point.Empty, p.point.Tearable = c.Before.Size() == 0, streak > 1 || c.firstPage() < len(c.Data)
	}
	return p, nil
}

var edits = map[Kind]event.Edit{
	Written: event.Written, Replaced: event.Replaced, Removed: event.Removed, Committed: event.Committed,
}

// lengthenStreak returns how many writes in a row the change makes. It is zero for any other kind.
func (s *Start) lengthenStreak(p *pending) int {
	f, calls := p.file, s.calls.Load()
	if p.Kind != Written {
		return 0
	}
	if f.streakIn != s || f.streakAt != calls {
		f.streak, f.streakIn, f.streakAt = 0, s, calls
	}
	f.streak++
	return f.streak
}

// bookkeeping is the change as a write that says nothing of the contents.
func (c *Change) bookkeeping() *event.Request {
	return &event.Request{
		Peer: event.Store, Wire: event.FileWire, Name: string(edits[c.Kind]) + " " + c.Name, Class: event.Write,
		Resource: c.Name, Table: c.Name, URL: "file:" + (&url.URL{Path: c.Name}).EscapedPath(),
		Removes: c.Kind == Removed,
	}
}

// firstPage is the length of a write up to the end of the first page that it touches.
// The kernel copies a page at a time, and looks for SIGKILL only between two.
func (c *Change) firstPage() int {
	size := os.Getpagesize()
	return min(size-int(c.Offset%int64(size)), len(c.Data))
}

// tear kills the agent with as much written as a kill could leave.
func (s *Start) tear(e *supervisor.Edit, p *pending) error {
	s.mu.Lock()
	if part := p.firstPage(); part < len(e.Data) {
		e.Data = e.Data[:part]
		_ = e.Apply() // at worst, the kill comes before the write
		p.file.changes++
	}
	s.mu.Unlock()
	s.Link.Kill()
	return proxy.ErrSevered
}

func (s *Start) apply(e *supervisor.Edit, p *pending) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.changes != p.file.changes && p.point.Site == event.EffectCommit {
		// Another writer has come between, so the change may now be a different one.
		p.end(proxy.Unchanged)
		again, err := s.tape(e)
		if again == nil {
			return err
		}
		p = again
	}
	var err error
	switch {
	case p.made:
	case s.Link.IsCut():
		err = proxy.ErrSevered
	default:
		err = e.Apply()
	}
	if err != nil {
		p.fail(err)
		return err
	}
	p.file.settle(p.Kind)
	p.end(proxy.Changed)
	return nil
}

func (p *pending) end(change proxy.Change) {
	for _, write := range p.writes {
		write.Land(change)
		write.Answer(nil, false)
	}
}

func (p *pending) fail(err error) {
	for _, write := range p.writes {
		write.Answer([]byte(`{"error":"`+errno(err).Error()+`"}`), true)
	}
}

// failure returns the error that the agent gets. One that is being killed gets none to react to while it lives.
func (s *Start) failure(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, proxy.ErrSevered) {
		<-s.Link.Closed()
	}
	return errno(err)
}

func errno(err error) syscall.Errno {
	real, isReal := errors.AsType[syscall.Errno](err)
	switch {
	case isReal:
		return real
	case errors.Is(err, fault.ErrDiskFull):
		return syscall.ENOSPC
	case errors.Is(err, fault.ErrBusy):
		return syscall.EAGAIN
	}
	return syscall.EIO
}
