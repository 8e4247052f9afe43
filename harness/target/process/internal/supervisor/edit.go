package supervisor

// An Editor decides when and whether the changes to some files are made.
type Editor interface {
	// Covers reports whether it wants the edits of a file. It is asked at each write, so it must be quick.
	Covers(path string) bool
	// Edit may block. Unless it has called Apply or returns an error, the process then makes the call itself.
	Edit(*Edit) error
}

// An Op is a sort of edit.
type Op int

// The ops.
const (
	Write    Op = iota + 1
	Truncate    // to the size in Offset
	Replace     // by the file at From
	Remove
	Lock // take the record lock at Offset for writing, without waiting
	Unlock
)

// An Edit is a system call that is about to change a regular file, or a lock on it.
type Edit struct {
	Op         Op
	Path, From string // as the process knows them
	// Offset is where a write goes, unless it appends.
	Offset  int64
	Appends bool
	Data    []byte
	// Apply makes the change, with Data as it then is. It is nil for a lock, and where a name is truncated.
	Apply func() error
}
