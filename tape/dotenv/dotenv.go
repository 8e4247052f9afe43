// Package dotenv reads the .env files that an agent may load by itself, so
// that the secrets in them are known before the agent sends one.
package dotenv

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

const maxSize = 1 << 20

// usual lists the files that loaders read without being told, the strongest first.
var usual = []string{".env.development.local", ".env.local", ".env.development", ".env"}

// Files is what was found.
type Files struct {
	// Loaded holds the variables that an agent's loader would most likely set.
	Loaded map[string]string
	// All lists NAME=value for every file, .env.production and the like included.
	All []string
}

// Read looks in dir and the folders above it, up to the root of the repository,
// and at the files that a command names and the folders that those are in. A
// file or line that cannot be read is passed over, as the agent's loader would.
func Read(dir string, command ...string) Files {
	files := Files{Loaded: map[string]string{}}
	dir, _ = filepath.Abs(dir) // without a working directory, nothing is found
	var folders []string
	for _, path := range NamedFiles(dir, command) {
		if isEnvFile(filepath.Base(path)) {
			files.add(path, true)
		} else if strings.HasPrefix(path, dir+string(filepath.Separator)) {
			folders = append(folders, upTo(dir, filepath.Dir(path))...)
		}
	}
	folders = append(upTo("", dir), folders...)
	for i, folder := range folders {
		if slices.Contains(folders[:i], folder) {
			continue
		}
		for _, name := range usual {
			files.add(filepath.Join(folder, name), true)
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if isEnvFile(entry.Name()) && !slices.Contains(usual, entry.Name()) {
				files.add(filepath.Join(folder, entry.Name()), false)
			}
		}
	}
	return files
}

// Environ is this process's environment, and all that [Read] finds from the current folder.
func Environ() []string { return append(os.Environ(), Read(".").All...) }

// NamedFiles lists the files that a command names, also in an option or a line for the shell.
func NamedFiles(dir string, command []string) (paths []string) {
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t\n=;&|'\"", c) }
	for _, arg := range command {
		for _, path := range append(strings.FieldsFunc(arg, isSeparator), arg) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// upTo lists a folder and those above it, as far as top or a repository's root.
func upTo(top, folder string) (folders []string) {
	for {
		folders = append(folders, folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil || folder == top ||
			folder == filepath.Dir(folder) {
			return folders
		}
		folder = filepath.Dir(folder)
	}
}

// IsTemplate reports whether a file's name says that it lists variables without their values.
func IsTemplate(name string) bool {
	return strings.Contains(name, "env") && slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist", "tpl", "schema"}, part)
	})
}

func isEnvFile(name string) bool {
	named := strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") ||
		slices.Contains([]string{".envrc", ".flaskenv", ".dev.vars"}, name)
	return named && !IsTemplate(name)
}

func (f *Files) add(path string, loaded bool) {
	// A virtualenv may be called .env, and a password manager may put a pipe there.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return
	}
	data, _ := os.ReadFile(path)
	text := strings.TrimPrefix(string(data), "\uFEFF")
	// Some loaders expand $NAME and some do not, so a value has two spellings.
	const dollar = "\uE000"
	expanded, literal := parse(text), parse(strings.ReplaceAll(text, "$", dollar))
	for _, name := range slices.Sorted(maps.Keys(expanded)) {
		value := expanded[name]
		f.All = append(f.All, name+"="+value)
		if literal := strings.ReplaceAll(literal[name], dollar, "$"); literal != value {
			f.All = append(f.All, name+"="+literal)
		}
		if _, isSet := f.Loaded[name]; loaded && !isSet {
			f.Loaded[name] = value
		}
	}
}

// parse falls back on single lines, since one bad line must not expose the secrets on the others.
func parse(text string) map[string]string {
	variables, err := godotenv.Unmarshal(text)
	if err != nil {
		variables = map[string]string{}
		for line := range strings.Lines(text) {
			if one, err := godotenv.Unmarshal(line); err == nil {
				maps.Copy(variables, one)
			}
		}
	}
	delete(variables, "")
	return variables
}
