package view

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is where the kernel gives up on a chain of symbolic links.
const maxLinks = 40

// IsSystem reports whether a path leads to a device or into the kernel, where there is nothing to copy.
func IsSystem(path string) bool {
	return Within(path, "/proc") || Within(path, "/sys") || Within(path, "/dev") && !Within(path, "/dev/shm")
}

// A Path is a name that has been resolved.
type Path struct {
	// Name is absolute, and leads through no link.
	Name string
	// ThroughView means that the way led through the view, so the kernel would not find the same.
	ThroughView bool
}

// Resolve follows an absolute name as the kernel would, but through the view.
// Follow says whether a link at the very end is followed.
func (v *View) Resolve(name string, follow bool) (Path, error) {
	if v.isPlain(name) {
		return Path{Name: name}, nil
	}
	rest := v.OriginalPath(name)
	found := Path{ThroughView: rest != name}
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch part {
		case "", ".":
			continue
		case "..":
			found.Name = found.Name[:max(strings.LastIndexByte(found.Name, '/'), 0)]
			continue
		}
		next := found.Name + "/" + part
		if next != "/dev" && IsSystem(next) {
			found.Name = filepath.Join(next, rest) // its links differ from process to process
			return found, nil
		}
		place := v.Find(next)
		found.ThroughView = found.ThroughView || place != next
		target := ""
		if follow || strings.Trim(rest, "/") != "" {
			target = v.readLink(next, place)
		}
		if target == "" {
			found.Name = next
			continue
		}
		if links++; links > maxLinks {
			return found, syscall.ELOOP
		}
		if filepath.IsAbs(target) {
			found.Name = ""
			target = v.OriginalPath(target)
		}
		rest = target + "/" + rest
	}
	if found.Name == "" {
		found.Name = "/"
	}
	return found, nil
}

// isPlain reports whether a name is resolved as it stands. Most are, as when a
// program loads its packages, and that takes no walk once their folder is known.
func (v *View) isPlain(name string) bool {
	cut := strings.LastIndexByte(name, '/')
	if last := name[cut+1:]; last == "" || last == "." || last == ".." || v.IsReal(name) || IsSystem(name) {
		return false
	}
	// Only a resolved path is ever looked up, so one that is known leads through no link.
	if target, known := v.links.Load(name[:cut]); !known || target != "" || v.Find(name) != name {
		return false
	}
	return v.readLink(name, name) == ""
}

// readLink returns "" for anything but a link.
func (v *View) readLink(path, place string) string {
	unchanging := place == path && !v.IsReal(path)
	if target, known := v.links.Load(path); known && unchanging {
		return target.(string)
	}
	target, _ := os.Readlink(place)
	if unchanging {
		v.links.Store(path, target)
	}
	return target
}
