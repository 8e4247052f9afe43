package process

import (
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/filewrite"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/touch"
)

// watchWrites makes calls of the changes to the agent's state files and SQLite databases.
// An agent whose recording shows none is spared the cost, which is a stop at each write(2).
func (r *run) watchWrites() {
	if !r.support.Supervises || !r.recording && len(r.files.stores) == 0 {
		return
	}
	var names sync.Map // by path
	r.fileWrites = &filewrite.Files{
		Name: func(path string) string {
			name, known := names.Load(path)
			if !known {
				name = r.storeName(path)
				names.Store(path, name)
			}
			return name.(string)
		},
		Describe: r.describeChanges(),
		IsLog:    func(name string) bool { return !touch.MayBeStore(name) },
		Find: func(path string) string {
			if r.view == nil {
				return path
			}
			return r.view.Find(path)
		},
	}
	r.proxy.Log.Observe(r.fileWrites.Observe)
}

// storeName is the name under which a file's changes are calls, or "" if they are not.
func (r *run) storeName(path string) string {
	if r.view != nil && r.view.IsReal(path) && !view.Within(path, r.root) {
		return "" // a fault must not spoil a real file
	}
	if inner, ok := strings.CutPrefix(path, r.path("mishap-")); ok { // in a drill, each task has a scratch folder of its own
		_, rest, _ := strings.Cut(inner, "/")
		path = r.path(rest)
	}
	name := r.namedPlaces().name(path)
	switch {
	case view.Within(path, r.root) && name == path:
		return "" // it is mishap's own
	case !r.recording:
		return r.files.stores.Match(name)
	case touch.MayHoldEffects(name):
		return name
	}
	return ""
}
