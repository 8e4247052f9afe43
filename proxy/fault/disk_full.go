package fault

import "errors"

// ErrDiskFull is how a commit fails that finds no room.
var ErrDiskFull = errors.New("mishap: injected full disk")

var diskFull = &Fault{
	Name: "disk-full", Layer: Orchestration, On: []Role{OnCommit}, Span: Lasting, Err: ErrDiskFull,
	Summary: "a database still answers queries, but commits no change, for a while or for good",
	Apply:   storeError("the disk was full, and the transaction was rolled back"),
}
