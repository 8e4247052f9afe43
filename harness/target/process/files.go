package process

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// privateFiles is how one agent's runs are kept from changing real files.
type privateFiles struct {
	writable []string // real paths
	absent   []string // real paths that the recording created
	stores   touch.StoreFiles
	read     []string // the families of files whose rows and records go on the tape
	// toolchain keeps what compilers and package managers write, so that only the first run waits for them.
	toolchain *view.View
	need      viewNeed
	// copied means that, without a supervisor, each run needs a copy of the agent's folder.
	copied bool
}

func (a *agent) planFiles(recording []event.Event) *privateFiles {
	// Its folder is made only if something is written there.
	f := &privateFiles{
		toolchain: view.New(view.Options{Folder: filepath.Join(scratchRoot(), "mishap-"+rand.Text()[:10])}),
	}
	for _, name := range a.Writable {
		f.writable = append(f.writable, realPath(a.places.path(name)))
	}
	for _, name := range touch.Created(recording) {
		if !strings.HasPrefix(name, runDirMark) {
			f.absent = append(f.absent, a.places.path(name))
		}
	}
	changesFolder := slices.ContainsFunc(recording, func(e event.Event) bool {
		return e.Touch != nil && e.Touch.Act.OnFile() && view.Within(a.places.path(e.Touch.Target), a.places.path("."))
	})
	f.copied = a.support.DeniesWrites &&
		(changesFolder || len(a.Setup) > 0 || len(recording) > 0 && !touch.Watched(recording))
	return f
}

// openFiles gives the run its own files, as they were before the recording.
func (r *run) openFiles() error {
	if !r.support.Supervises {
		if r.files.copied {
			return r.copyFolder()
		}
		return nil
	}
	r.view = view.New(view.Options{
		Folder: r.path("files"), Real: r.writablePaths(), Shared: r.files.toolchain,
		IsShared: func(path string) bool { return touch.IsToolchain(r.places.name(path)) },
	})
	for _, path := range r.files.absent {
		if err := r.view.Hide(path); err != nil {
			return fmt.Errorf("hiding %s, which the recording created: %w", path, err)
		}
	}
	return nil
}

func (r *run) writablePaths() []string { return append(slices.Clone(r.files.writable), r.root) }

// helperSupervisor shows a set-up or check command the run's files, and leaves it the network.
func (r *run) helperSupervisor() *supervisor.Supervisor {
	if r.view == nil {
		return nil
	}
	return &supervisor.Supervisor{
		View: r.view, Reads: true, Writable: r.writablePaths(),
		Changed: func(path string) { r.noteChange(path) }, Refused: r.refuseChange,
	}
}

func (r *run) refuseChange(act event.Act, target string) {
	doubt := &event.Doubt{Code: event.CodeRefusedWrite, Subject: r.places.name(target), Voids: true}
	switch act {
	case event.Signal:
		doubt.Reason = "the agent sent a signal to " + target + ", which is not one of its processes"
		doubt.Remedy = "Offline, signals reach only the processes that the agent started."
	case event.Run:
		doubt.Reason = "the agent tried to run or enter " + doubt.Subject +
			", which only this run has, and the system does not allow ptrace"
		doubt.Remedy = "Have it work in a folder under {run_dir}. In mishap.yaml: env: {ITS_VARIABLE: \"{run_dir}\"}"
	default:
		doubt.Reason = "the agent tried to write to " + doubt.Subject +
			", a device, pipe or socket that mishap cannot keep private"
		doubt.Remedy = fmt.Sprintf(
			"If a real write there is harmless, allow it. In mishap.yaml: writable: [%q]",
			doubt.Subject,
		)
	}
	r.doubtOnce(doubt)
}

func (r *run) doubtOnce(doubt *event.Doubt) {
	if _, repeated := r.doubted.LoadOrStore(doubt.Reason, true); !repeated {
		r.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Task: r.task, Doubt: doubt})
	}
}

// removeTree leaves what it cannot remove: a leftover in the temporary folder changes no verdict.
func removeTree(root string) {
	if os.RemoveAll(root) == nil {
		return
	}
	// Some tools, such as Go's module cache, make their folders read-only.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(root)
}
