package process

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// header says what an offline run needs of the recorded agent's environment, as far as the events show it.
func (a *agent) header(redactor *redact.Redactor, events []event.Event) tape.Header {
	header := tape.Header{Source: tape.Recorded, Rules: redactor.Rules(), KnowsKeys: true}
	for _, s := range a.services {
		header.Services = append(
			header.Services,
			tape.Service{Variable: s.variable, URL: redactor.Text(s.url.String())},
		)
	}
	used := redactor.Used()
	header.Placeholders = a.neededSecrets(redactor.Placeholders(), used, header.Rules.Secrets)

	// CI has neither the .env file nor the webhook's URL, so the tape must stand in for both.
	env := a.withDotenv()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		_, isOwn := a.own[name]
		s, isURL := parseService(name, env[name])
		isListed := slices.ContainsFunc(header.Services, func(s tape.Service) bool { return s.Variable == name })
		if isListed || !isURL || !s.isHTTP() || isOwn && !slices.Contains(used, name) ||
			slices.Contains(proxyVariables, name) {
			continue
		}
		// A fork is asked first, so that a URL that was never called does not count as redacted.
		if wasCalled(redactor.Fork().Text(s.origin().Scheme+"://"+s.origin().Host+s.url.EscapedPath()), events) {
			header.Services = append(header.Services, tape.Service{Variable: name, URL: redactor.Text(s.url.String())})
		}
	}
	return header
}

func wasCalled(base string, events []event.Event) bool {
	return slices.ContainsFunc(events, func(e event.Event) bool {
		if e.Request == nil {
			return false
		}
		rest, ok := strings.CutPrefix(e.Request.URL, strings.TrimSuffix(base, "/"))
		return ok && (rest == "" || rest[0] == '/' || rest[0] == '?')
	})
}

// neededSecrets leaves out the secrets that merely were in the user's shell. An agent may
// need one that it never sends, to sign with or to make a client, so those that its code names stay.
func (a *agent) neededSecrets(placeholders map[string]string, used []string, declared []tape.Secret) map[string]string {
	env := a.withDotenv()
	var doubtful []string
	for name := range placeholders {
		_, isConfigured := a.Env[name]
		isDeclared := slices.ContainsFunc(declared, func(s tape.Secret) bool { return s.Variable == name })
		switch {
		case slices.Contains(used, name) || isDeclared || isConfigured:
		case env[name] == "": // only in a file such as .env.production
			delete(placeholders, name)
		case !slices.Contains(modelKeys, name) && !slices.Contains(libraryKeys, name):
			doubtful = append(doubtful, name)
		}
	}
	for _, name := range unnamedInCode(doubtful, a.Dir, a.commands()) {
		delete(placeholders, name)
	}
	return placeholders
}

var (
	codeExtensions = strings.Fields(
		".py .js .mjs .cjs .jsx .ts .mts .cts .tsx .go .rb .java .kt .rs .php .cs .ex .exs .properties",
	)
	// foreignFolders hold other people's code, which names every variable there is.
	foreignFolders = []string{"node_modules", "site-packages", "vendor", "target", "__pycache__"}
)

// unnamedInCode returns the names that stand neither in a command nor in the code under dir, in any case.
func unnamedInCode(names []string, dir string, command []string) []string {
	const maxFiles, maxSize = 20_000, 2 << 20
	strike := func(text []byte) {
		text = bytes.ToUpper(text) // settings classes spell a variable in small letters
		names = slices.DeleteFunc(
			names,
			func(name string) bool { return bytes.Contains(text, []byte(strings.ToUpper(name))) },
		)
	}
	read := func(path string) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize {
			text, _ := os.ReadFile(path) // a file that cannot be read names nothing
			strike(text)
		}
	}
	dir = filepath.Clean(dir)
	strike([]byte(strings.Join(command, " ")))
	for _, path := range dotenv.NamedFiles(dir, command) {
		if !strings.Contains(filepath.Base(path), ".env") {
			read(path)
		}
	}
	visited := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case len(names) == 0 || visited > maxFiles:
			return filepath.SkipAll
		case err != nil || path == dir:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(foreignFolders, entry.Name())):
			return filepath.SkipDir
		case slices.Contains(codeExtensions, filepath.Ext(path)) || dotenv.IsTemplate(entry.Name()):
			read(path)
		}
		return nil
	})
	return names
}
