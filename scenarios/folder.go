package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A listing is every file in a user's folder of scenarios or drills, at any depth.
type listing struct {
	yaml []string
	// litter is what people and their tools leave in any folder: notes, backups, hidden files.
	litter  []string
	visited []fs.FileInfo // folders, which links may lead to twice
}

// listFolder refuses a file that is neither YAML nor litter. A missing folder is empty.
func listFolder(dir string) (*listing, error) {
	l := new(listing)
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	return l, l.addFolder(dir, info)
}

func (l *listing) addFolder(dir string, info fs.FileInfo) error {
	if slices.ContainsFunc(l.visited, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	l.visited = append(l.visited, info)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := l.add(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) add(path string) error {
	name := filepath.Base(path)
	info, err := os.Stat(path)
	switch {
	case name == ".git", err != nil && isLitter(name): // an editor's lock is a link to nowhere
	case err != nil:
		return fmt.Errorf("%w; mend the link, or remove it", err)
	case info.IsDir():
		return l.addFolder(path, info)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; move it out of the folder", path)
	case isLitter(name):
		l.litter = append(l.litter, path)
	case isYAML(name):
		l.yaml = append(l.yaml, path)
	default:
		return unread(path)
	}
	return nil
}

func unread(path string) error {
	return fmt.Errorf("%s would not be played; give it a plain name that ends in .yaml, or move it out of the folder",
		path)
}

// isYAML reports whether a name is that of a YAML file.
func isYAML(name string) bool { return hasExtension(name, ".yaml", ".yml") }

func isLitter(name string) bool {
	upper := strings.ToUpper(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasSuffix(name, "~") || hasExtension(name, ".md", ".bak", ".orig") ||
		!isYAML(name) && strings.HasPrefix(upper, "README") || upper == "THUMBS.DB"
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}
