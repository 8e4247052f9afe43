package filewrite

import (
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// A lockedWrite is a transaction in a WAL, and the point after its commit once it has one.
type lockedWrite struct {
	task  string
	after event.Point
}

// atLock returns the point that an edit is, if it takes or gives back an SQLite database's write lock.
func (s *Start) atLock(e *supervisor.Edit) (task string, point event.Point) {
	if e.Op != supervisor.Lock && e.Op != supervisor.Unlock || e.Offset != reservedLock && e.Offset != walWriteLock {
		return "", point
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var open openFiles
	defer open.close()
	path, suffix := s.subject(e, &open)
	if s.at(path).database == nil || !isWriteLock(e, suffix, open.read(s.Find(e.Path))) {
		return "", point
	}
	if e.Op == supervisor.Unlock {
		if write := s.writing[path]; write != nil {
			task, point = write.task, write.after
		}
		delete(s.writing, path)
		return task, point
	}
	if s.writing == nil {
		s.writing = map[string]*lockedWrite{}
	}
	if suffix == indexSuffix && s.writing[path] == nil {
		s.writing[path] = &lockedWrite{}
	}
	name := s.Name(path)
	return "", event.Point{Site: event.StoreLock, Name: "lock " + name, File: name}
}

// putOff keeps the point after a commit to a WAL until the write lock is given back, and reports whether it has.
// Only then does the WAL's index have the commit. A kill before that would lose it, if another process had the database open.
func (s *Start) putOff(e *supervisor.Edit, task string, after event.Point) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, suffix := splitSuffix(e.Path)
	write := s.writing[path]
	if suffix != walSuffix || write == nil || write.after.Site != "" { // a second commit under one lock has no other reader
		return false
	}
	write.task, write.after = task, after
	return true
}
