package fault

import (
	"errors"

	"github.com/mishap-dev/mishap/tape/event"
)

// ErrDiskFull is how a commit fails that finds no room.
var ErrDiskFull = errors.New("mishap: injected full disk")

var diskFull = &Fault{
	Name: "disk-full", Layer: Orchestration, On: []Role{OnCommit}, Span: Lasting, Err: ErrDiskFull,
	Summary:   "a database or a file can still be read, but takes no change, for a while or for good",
	FitsPoint: func(point *event.Point) bool { return point.Edit != event.Removed }, Lacking: "a write to a file",
	Apply: storeError("the disk was full, and nothing was stored"),
}
