package supervisor

import (
	"maps"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
)

// bypasses are calls that would get past the supervisor. They are said not to
// exist, as on an older kernel, and programs then use the usual ones.
var bypasses = []int{
	unix.SYS_IO_URING_SETUP, unix.SYS_OPENAT2, unix.SYS_FCHMODAT2, unix.SYS_OPEN_BY_HANDLE_AT,
	unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT,
}

// dataCalls write to a descriptor, which is the argument given here.
var dataCalls = map[int]int{
	unix.SYS_WRITE: 0, unix.SYS_WRITEV: 0, unix.SYS_PWRITE64: 0, unix.SYS_PWRITEV: 0, unix.SYS_PWRITEV2: 0,
	unix.SYS_FTRUNCATE: 0, unix.SYS_SENDFILE: 0, unix.SYS_SENDTO: 0, unix.SYS_COPY_FILE_RANGE: 2, unix.SYS_SPLICE: 2,
}

// A fileCall says how a system call names files. Its numbers are places among the call's arguments.
type fileCall struct {
	paths []pathArg
	// flags holds an open's flags or, in any other call, its AT_ flags. Zero means that it has none.
	flags int
	// buffers are its other pointers.
	buffers []buffer
	// inPlace means that only the process itself can make the call.
	inPlace bool
}

// A pathArg is a name, and what the call does to it.
type pathArg struct {
	folder int // the descriptor that the name is relative to, or none
	name   int // none in a call that takes only a descriptor
	change view.Change
	follow bool // a link at the end, unless a flag says otherwise
}

const none = -1

// The things that a call can do to a path besides the view's changes.
const (
	look view.Change = -iota
	open             // the flags say what for
	enter
	run
)

// A buffer is memory that the kernel reads or fills. With no size, it is a string.
type buffer struct {
	arg     int
	size    int
	sizeArg int // the argument that holds the size, if it varies
	filled  bool
}

func (c fileCall) opens() bool   { return c.paths[0].change == open }
func (c fileCall) changes() bool { return c.paths[len(c.paths)-1].change > look }

// named and at make a call on the first argument, or on the second beside a folder.
func named(change view.Change, follow bool, buffers ...buffer) fileCall {
	return fileCall{paths: []pathArg{{none, 0, change, follow}}, buffers: buffers}
}

func at(change view.Change, follow bool, flags int, buffers ...buffer) fileCall {
	return fileCall{paths: []pathArg{{0, 1, change, follow}}, flags: flags, buffers: buffers}
}

// The sizes of the kernel's structures.
const (
	statxSize  = 256
	statfsSize = 120
	timesSize  = 32
)

var fileCalls = sync.OnceValue(func() map[int]fileCall {
	attribute := buffer{arg: 1}
	newValue, value := buffer{arg: 2, sizeArg: 3}, buffer{arg: 2, sizeArg: 3, filled: true}
	names := buffer{arg: 1, sizeArg: 2, filled: true}
	relabelOpenFile := fileCall{paths: []pathArg{{0, none, view.Relabel, true}}}
	calls := map[int]fileCall{
		unix.SYS_OPENAT:     at(open, true, 2),
		unix.SYS_STATX:      at(look, true, 2, buffer{arg: 4, size: statxSize, filled: true}),
		unix.SYS_STATFS:     named(look, true, buffer{arg: 1, size: statfsSize, filled: true}),
		unix.SYS_FACCESSAT:  at(look, true, 0),
		unix.SYS_FACCESSAT2: at(look, true, 3),
		unix.SYS_READLINKAT: at(look, false, 0, buffer{arg: 2, sizeArg: 3, filled: true}),
		unix.SYS_GETXATTR:   named(look, true, attribute, value),
		unix.SYS_LGETXATTR:  named(look, false, attribute, value),
		unix.SYS_LISTXATTR:  named(look, true, names),
		unix.SYS_LLISTXATTR: named(look, false, names),

		unix.SYS_CHDIR:             {paths: []pathArg{{none, 0, enter, true}}, inPlace: true},
		unix.SYS_EXECVE:            {paths: []pathArg{{none, 0, run, true}}, inPlace: true},
		unix.SYS_EXECVEAT:          {paths: []pathArg{{0, 1, run, true}}, flags: 4, inPlace: true},
		unix.SYS_INOTIFY_ADD_WATCH: {paths: []pathArg{{none, 1, look, true}}, inPlace: true},

		unix.SYS_MKDIRAT:   at(view.Create, false, 0),
		unix.SYS_MKNODAT:   at(view.Create, false, 0),
		unix.SYS_SYMLINKAT: {paths: []pathArg{{1, 2, view.Create, false}}, buffers: []buffer{{arg: 0}}},
		unix.SYS_LINKAT:    {paths: []pathArg{{0, 1, view.Relabel, false}, {2, 3, view.Create, false}}, flags: 4},
		unix.SYS_UNLINKAT:  at(view.Unlink, false, 2),
		unix.SYS_RENAMEAT2: renameAt,
		unix.SYS_TRUNCATE:  named(view.Edit, true),

		unix.SYS_FCHMODAT:     at(view.Relabel, true, 0),
		unix.SYS_FCHOWNAT:     at(view.Relabel, true, 4),
		unix.SYS_UTIMENSAT:    at(view.Relabel, true, 3, buffer{arg: 2, size: timesSize}),
		unix.SYS_SETXATTR:     named(view.Relabel, true, attribute, newValue),
		unix.SYS_LSETXATTR:    named(view.Relabel, false, attribute, newValue),
		unix.SYS_REMOVEXATTR:  named(view.Relabel, true, attribute),
		unix.SYS_LREMOVEXATTR: named(view.Relabel, false, attribute),
		unix.SYS_FCHMOD:       relabelOpenFile,
		unix.SYS_FCHOWN:       relabelOpenFile,
		unix.SYS_FSETXATTR:    relabelOpenFile,
		unix.SYS_FREMOVEXATTR: relabelOpenFile,
	}
	maps.Copy(calls, archFileCalls())
	return calls
})

var renameAt = fileCall{paths: []pathArg{{0, 1, view.Move, false}, {2, 3, view.Replace, false}}}
