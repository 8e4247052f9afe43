package process

import (
	"path/filepath"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
)

// A place is a folder that tapes know by a mark, since it differs between machines or runs.
type place struct{ mark, folder string }

// places lists them, each before those that may hold it.
type places []place

func ownPlaces(dir string, env environment) places {
	all := places{{".", realPath(dir)}}
	if home := env["HOME"]; filepath.IsAbs(home) && home != "/" {
		all = append(all, place{"~", realPath(home)})
	}
	if len(all) == 2 && view.Within(all[1].folder, all[0].folder) && all[0].folder != all[1].folder {
		all[0], all[1] = all[1], all[0]
	}
	return all
}

// name is how a tape names a path.
func (all places) name(path string) string {
	for _, p := range all {
		if view.Within(path, p.folder) {
			return filepath.Join(p.mark, path[len(p.folder):])
		}
	}
	return path
}

// path is the reverse of name.
func (all places) path(name string) string {
	mark, rest, _ := strings.Cut(name, "/")
	for _, p := range all {
		if p.mark == mark {
			return filepath.Join(p.folder, rest)
		}
	}
	if filepath.IsAbs(name) || mark == runDirMark {
		return filepath.Clean(name)
	}
	return all.path("./" + name)
}

// realPath is absolute, and leads through no link as far as it exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, no command starts
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" || path == "" {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}
