package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// firstUserNumber leaves room for built-in scenarios, whose numbers are never reused.
const firstUserNumber = 500

//go:embed builtin/*.yaml
var builtinFiles embed.FS

var builtin = sync.OnceValue(func() (all []*Scenario) {
	entries, _ := builtinFiles.ReadDir("builtin")
	for _, entry := range entries {
		data, _ := builtinFiles.ReadFile("builtin/" + entry.Name())
		s, err := Parse(entry.Name(), data)
		if err != nil {
			panic(err) // a test reads them all
		}
		s.Source = nil
		all = append(all, s)
	}
	return all
})

// Builtin returns the scenarios that come with mishap, by number.
func Builtin() []*Scenario { return slices.Clone(builtin()) }

// ReadFile reads one scenario file.
func ReadFile(path string, extra ...*fault.Fault) (*Scenario, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, extra...)
}

// ReadDir reads a user's scenarios, from subfolders too, by number. A missing
// folder has none, and a file that would go unplayed is an error.
func ReadDir(dir string, extra ...*fault.Fault) ([]*Scenario, error) {
	listed, err := listFolder(dir)
	if err != nil {
		return nil, err
	}
	var all []*Scenario
	files := map[string]string{}
	for _, path := range listed.yaml {
		s, err := ReadFile(path, extra...)
		if err != nil {
			return nil, err
		}
		id := idKey(s.ID)
		if n, ok := number(s.ID); ok && n < firstUserNumber {
			return nil, fmt.Errorf("%s: %s is kept for mishap's own scenarios; number yours from S%d", path, s.ID, firstUserNumber)
		}
		if other, taken := files[id]; taken {
			return nil, fmt.Errorf("%s: %s is already the id of %s; give one of them a new number", path, s.ID, other)
		}
		files[id] = path
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *Scenario) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return all, listed.checkLitter(func(path string) bool {
		s, err := ReadFile(path, extra...)
		return err == nil && files[idKey(s.ID)] == ""
	})
}

// idKey is the same for all ways of writing one id.
func idKey(id string) string {
	if n, ok := number(id); ok {
		return strconv.Itoa(n)
	}
	return strings.ToUpper(id)
}

// number reads "S012", "s12" or "12".
func number(id string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimLeft(id, "Ss"))
	return n, err == nil
}

// Select picks scenarios by id, or reads them where a name is a file.
func Select(all []*Scenario, names []string, extra ...*fault.Fault) (picked []*Scenario, err error) {
	known, taken := map[string]*Scenario{}, map[string]*Scenario{}
	for _, s := range slices.Backward(all) { // the first of two wins
		known[idKey(s.ID)] = s
	}
	for _, name := range names {
		s := known[idKey(name)]
		switch {
		case s != nil:
		case isYAML(name):
			if s, err = ReadFile(name, extra...); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("there is no scenario %q; `mishap list scenarios` shows them, and the agent's command goes after --", name)
		}
		switch other := taken[idKey(s.ID)]; {
		case other == nil:
			picked = append(picked, s)
			taken[idKey(s.ID)] = s
		case other.Case != s.Case || other.Model != s.Model || !slices.Equal(other.Faults, s.Faults):
			return nil, fmt.Errorf("%s: another of the scenarios given is also %s; give one of them a new number", name, s.ID)
		}
	}
	return picked, nil
}

// Save writes a scenario into a user's folder under the next free number, which it gives to s.
func Save(dir string, s *Scenario, extra ...*fault.Fault) (path string, err error) {
	existing, err := ReadDir(dir, extra...)
	if err != nil {
		return "", err
	}
	next := firstUserNumber
	for _, other := range existing {
		if n, ok := number(other.ID); ok {
			next = max(next, n+1)
		}
	}
	s.Version, s.ID = Version, "S"+strconv.Itoa(next)
	text, err := yamlfile.Encode(s)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path = filepath.Join(dir, s.ID+".yaml")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return path, errors.Join(err, file.Close())
}
