package warm

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
)

// largestMade is the size of the largest file that is handed to each fork.
const largestMade = 64 << 10

// A made file or folder is one that a package sets up at its first use. Each fork makes it anew, in its run's view.
type made struct {
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Data is nil for a folder.
	Data []byte `json:"data"`
}

// ownFiles is a template's view, and what its imports have changed there.
type ownFiles struct {
	*view.View
	home    Home
	changed sync.Map // paths
}

// made lists the changes, each folder before what it holds. If one is more than such a set-up, it names that.
// A file in the agent's folder counts as more, since it may be the agent's work.
func (f *ownFiles) made(agentFolder string) (all []made, unfit string) {
	paths := map[string]bool{}
	for path := range f.changed.Range {
		paths[path.(string)] = true
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		place, isNew := f.Look(path), !f.home.Exists(path)
		switch info, err := os.Lstat(place); {
		case err != nil && isNew: // it has been removed again
		case err == nil && info.IsDir():
			all = append(all, made{Path: path, Mode: info.Mode().Perm()})
		case isNew && info.Mode().IsRegular() && info.Size() <= largestMade && !view.Within(path, agentFolder):
			data, err := os.ReadFile(place)
			if err != nil {
				return nil, path
			}
			all = append(all, made{path, info.Mode().Perm(), data})
		default:
			return nil, path
		}
	}
	return all, ""
}

// dependsOn lists the paths that a start must find as the template did.
func dependsOn(steps []step, all []made) (paths []string) {
	for _, s := range steps {
		paths = append(paths, s.looked...)
	}
	for _, m := range all {
		if m.Data == nil {
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == m.Path })
		} else {
			paths = append(paths, m.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
