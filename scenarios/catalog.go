package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// firstUserNumber leaves room for what comes with mishap, whose numbers are never reused.
const firstUserNumber = 500

//go:embed builtin/*.yaml drills/*.yaml
var builtinFiles embed.FS

// An entry is a scenario or a drill.
type entry interface {
	id() string
	// dropSource marks it as built in.
	dropSource()
	// content is all that decides its runs.
	content() any
}

// A catalog reads, numbers and finds one kind of entry.
type catalog[E entry] struct {
	noun   string
	letter string // with which its ids begin
	folder string // of the built-in ones
	parse  func(name string, data []byte, extra ...*fault.Fault) (E, error)
}

var (
	scenarioCatalog = catalog[*Scenario]{noun: "scenario", letter: "S", folder: "builtin", parse: Parse}
	drillCatalog    = catalog[*Drill]{noun: "drill", letter: "D", folder: "drills", parse: ParseDrill}

	builtinScenarios = sync.OnceValue(scenarioCatalog.builtin)
)

// Builtin returns the scenarios that come with mishap, by number.
func Builtin() []*Scenario { return slices.Clone(builtinScenarios()) }

// ReadDir reads a user's scenarios, from subfolders too, by number. A missing
// folder has none, and a file that would go unplayed is an error.
func ReadDir(dir string, extra ...*fault.Fault) ([]*Scenario, error) {
	return scenarioCatalog.readDir(dir, extra)
}

// Select picks scenarios by id, or reads them where a name is a file.
func Select(all []*Scenario, names []string, extra ...*fault.Fault) ([]*Scenario, error) {
	return scenarioCatalog.pick(all, names, extra)
}

// Drills returns those that come with mishap, and then those in the user's folder, as [ReadDir] reads it.
func Drills(dir string) ([]*Drill, error) {
	own, err := drillCatalog.readDir(dir, nil)
	return append(drillCatalog.builtin(), own...), err
}

// SelectDrills is [Select] for drills. With no names it picks all.
func SelectDrills(all []*Drill, names []string) ([]*Drill, error) {
	if len(names) == 0 {
		return all, nil
	}
	return drillCatalog.pick(all, names, nil)
}

func (c catalog[E]) builtin() (all []E) {
	files, _ := builtinFiles.ReadDir(c.folder)
	for _, file := range files {
		data, _ := builtinFiles.ReadFile(c.folder + "/" + file.Name())
		e, err := c.parse(file.Name(), data)
		if err != nil {
			panic(err) // a test reads them all
		}
		e.dropSource()
		all = append(all, e)
	}
	return all
}

func (c catalog[E]) readFile(path string, extra []*fault.Fault) (e E, _ error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return e, err
	}
	return c.parse(path, data, extra...)
}

func (c catalog[E]) readDir(dir string, extra []*fault.Fault) (all []E, _ error) {
	listed, err := listFolder(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, path := range listed.yaml {
		e, err := c.readFile(path, extra)
		if err != nil {
			return nil, err
		}
		id := e.id()
		if n, ok := c.number(id); ok && n < firstUserNumber {
			return nil, fmt.Errorf("%s: %s is kept for mishap's own %ss; number yours from %s%d",
				path, id, c.noun, c.letter, firstUserNumber)
		}
		if other, taken := files[c.key(id)]; taken {
			return nil, fmt.Errorf("%s: %s is already the id of %s; give one of them a new number", path, id, other)
		}
		files[c.key(id)] = path
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b E) int { return cmp.Or(len(a.id())-len(b.id()), cmp.Compare(a.id(), b.id())) })
	for _, path := range listed.litter {
		if e, err := c.readFile(path, extra); err == nil && files[c.key(e.id())] == "" {
			return nil, unread(path) // it is the only copy
		}
	}
	return all, nil
}

// key is the same for all ways of writing one id.
func (c catalog[E]) key(id string) string {
	if n, ok := c.number(id); ok {
		return strconv.Itoa(n)
	}
	return strings.ToUpper(id)
}

// number reads "S012", "s12" or "12".
func (c catalog[E]) number(id string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimLeft(strings.ToUpper(id), c.letter))
	return n, err == nil
}

func (c catalog[E]) pick(all []E, names []string, extra []*fault.Fault) (picked []E, err error) {
	known, taken := map[string]E{}, map[string]E{}
	for _, e := range slices.Backward(all) { // the first of two wins
		known[c.key(e.id())] = e
	}
	for _, name := range names {
		e, found := known[c.key(name)]
		if !found && !isYAML(name) {
			return nil, fmt.Errorf("there is no %s %q; `mishap list %[1]ss` shows them, and the agent's command goes after --",
				c.noun, name)
		} else if !found {
			if e, err = c.readFile(name, extra); err != nil {
				return nil, err
			}
		}
		if other, twice := taken[c.key(e.id())]; !twice {
			picked = append(picked, e)
			taken[c.key(e.id())] = e
		} else if !reflect.DeepEqual(e.content(), other.content()) {
			return nil, fmt.Errorf("%s: another of the %ss given is also %s; give one of them a new number",
				name, c.noun, e.id())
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
		if n, ok := scenarioCatalog.number(other.ID); ok {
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
