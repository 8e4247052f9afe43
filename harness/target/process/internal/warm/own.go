package warm

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// installed matches a file of a package, and captures the folder of all packages.
	installed = regexp.MustCompile(`^(.*/(?:site|dist)-packages)/`)
	standard  = regexp.MustCompile(`/lib(64)?/python3\.\d+t?/`)
	// firstName matches the package in a word such as "shop.app:api".
	firstName = regexp.MustCompile(`^\w+`)
	// runners are the packages whose command runs somebody else's code.
	runners = []string{
		"pytest", "_pytest", "uvicorn", "gunicorn", "hypercorn", "granian", "fastapi", "flask", "django", "celery", "rq", "arq",
		"dramatiq",
	}
)

// ownCode holds the packages that are the agent itself, though they are installed like any other.
type ownCode map[string]bool

// holds reports whether a module is the agent's.
func (own ownCode) holds(name, file string) bool {
	if installed.MatchString(file) {
		return own[firstName.FindString(name)]
	}
	return filepath.IsAbs(file) && !standard.MatchString(file)
}

// findOwnCode takes the packages that the command runs, and those that were installed from a folder.
func findOwnCode(l launch, steps []step) ownCode {
	own := ownCode{}
	if len(steps) == 0 {
		return own
	}
	// With -m, or a console script, the first import is of the program.
	script := l.argv[len(l.argv)-1]
	isConsoleScript := filepath.IsAbs(script) && filepath.Base(filepath.Dir(script)) == "bin" && filepath.Ext(script) == ""
	if isConsoleScript {
		own[firstName.FindString(steps[0].Name)] = true
	} else if slices.Contains(l.argv, "-m") {
		own[firstName.FindString(script)] = true
	}
	for _, word := range l.arguments {
		if strings.Contains(word, ":") { // as a server is told its application
			own[firstName.FindString(word)] = true
		}
	}
	folders := map[string]bool{}
	for _, s := range steps {
		if found := installed.FindStringSubmatch(s.Modules[s.Name].File); found != nil && !folders[found[1]] {
			folders[found[1]] = true
			own.addLocalInstalls(found[1])
		}
	}
	for _, name := range runners {
		delete(own, name)
	}
	return own
}

// addLocalInstalls goes by the note that installers leave for a package that came from no index.
func (own ownCode) addLocalInstalls(folder string) {
	entries, _ := os.ReadDir(folder) // it may be in a run's view alone
	for _, entry := range entries {
		info := filepath.Join(folder, entry.Name())
		origin, _ := os.ReadFile(filepath.Join(info, "direct_url.json")) // most have none
		// Conda's packages have the note too, from the machine that built them.
		installer := func() string { text, _ := os.ReadFile(filepath.Join(info, "INSTALLER")); return string(text) }
		if !strings.Contains(string(origin), `"dir_info"`) || strings.HasPrefix(installer(), "conda") {
			continue
		}
		record, _ := os.ReadFile(filepath.Join(info, "RECORD"))
		for file := range strings.Lines(string(record)) {
			own[firstName.FindString(file)] = true
		}
	}
}
