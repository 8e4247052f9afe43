// Package view gives a run its own copy of each file that it changes.
//
// A view owns some paths. Whatever is at or below an owned path lives in the
// view's folder, under its whole name; everything else is the real file. To
// change a file, the view copies it and owns it. To remove one, it owns the
// path and keeps nothing there.
package view

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A View is safe for concurrent use. Its methods take the absolute paths that [View.Resolve] returns.
type View struct {
	Options
	mu      sync.RWMutex
	owned   map[string]bool
	changed map[string]bool // real folders with an owned path somewhere below
	links   *sync.Map       // real paths, which do not change, to their link's target or ""
}

// Options set up a view.
type Options struct {
	// Folder holds the copies. It need not exist yet.
	Folder string
	// Real lists the files and folders whose changes really happen.
	Real []string
	// Shared, if set, keeps the paths that IsShared picks, for many views at once.
	Shared   *View
	IsShared func(path string) bool
}

// New returns a view in which nothing has changed.
func New(o Options) *View {
	v := &View{Options: o, owned: map[string]bool{}, changed: map[string]bool{}, links: new(sync.Map)}
	if o.Shared != nil {
		v.links = o.Shared.links
	}
	return v
}

// Empty reports whether the view shows just the real files.
func (v *View) Empty() bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return len(v.owned) == 0 && (v.Shared == nil || v.Shared.Empty())
}

// IsReal reports whether changes to a path really happen.
func (v *View) IsReal(path string) bool {
	for _, root := range v.Real {
		if Within(path, root) {
			return true
		}
	}
	return false
}

// Within reports whether a path is the folder, or lies below it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

func (v *View) owns(path string) bool {
	for ; len(path) > 1; path = path[:strings.LastIndexByte(path, '/')] {
		if v.owned[path] {
			return true
		}
	}
	return false
}

// holder returns the view that owns a path or, with mirrors, has a mirror of it. It may be nil.
func (v *View) holder(path string, mirrors bool) *View {
	for ; v != nil; v = v.Shared {
		v.mu.RLock()
		holds := mirrors && v.changed[path] || len(v.owned) > 0 && v.owns(path)
		v.mu.RUnlock()
		if holds {
			return v
		}
	}
	return nil
}

// Find returns where the file at a path is kept: the path itself, unless the view owns it.
func (v *View) Find(path string) string {
	if holder := v.holder(path, false); holder != nil {
		return holder.Folder + path
	}
	return path
}

// Look is like Find, but gives the view's mirror of a real folder whose
// contents have changed. [View.List] makes the mirror fit to be read.
func (v *View) Look(path string) string {
	if holder := v.holder(path, true); holder != nil {
		return holder.Folder + path
	}
	return path
}

// List is like Look, and fills a folder's mirror with an empty entry for each
// real one, so that reading it gives every name that the view shows.
func (v *View) List(path string) (string, error) {
	holder := v.holder(path, true)
	if holder == nil {
		return path, nil
	}
	holder.mu.Lock()
	defer holder.mu.Unlock()
	if holder.owns(path) {
		return holder.Folder + path, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); !holder.owned[child] {
			_ = makeBlank(holder.Folder+child, entry.Type()) // it is there from an earlier listing
		}
	}
	return holder.Folder + path, err
}

// OriginalPath turns a place in the view's folder back into the path that it stands for.
func (v *View) OriginalPath(place string) string {
	for ; v != nil; v = v.Shared {
		if Within(place, v.Folder) {
			return cmp.Or(place[len(v.Folder):], "/")
		}
	}
	return place
}
