package warm

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

// worthwhile is the CPU time, in seconds, that imports must take for a warm start to pay.
const worthwhile = 0.15

// A Run says what differs between the witnessed run and others.
type Run struct {
	// Varies reports whether a variable has another value in each run.
	Varies func(name, value string) bool
	// Owns reports whether a file is the run's own, or one that runs may change.
	Owns func(path string) bool
}

// A Plan lists the imports that a template does. They are the first so many of the
// witnessed ones, since a later import may depend on any that came before it.
type Plan struct {
	launch
	steps []step
	// files has that of each module that the cold start loaded.
	files map[string]string
	// unsteady has the variables that the agent sets to one value and then another.
	unsteady map[string]bool
	varies   func(name, value string) bool
	own      ownCode
	// leftOut is the CPU time of the imports that are not in the plan, and obstacle says why.
	leftOut  float64
	obstacle string
}

// Plan is for the process that spent the most time on imports, launchers aside. It is nil if there was none.
func (w *Witness) Plan(run Run) *Plan {
	w.mu.Lock()
	defer w.mu.Unlock()
	agents := slices.DeleteFunc(slices.Clone(w.all), func(a *account) bool {
		return len(a.argv) > 0 && slices.Contains(reaper.Launchers, filepath.Base(a.argv[len(a.argv)-1]))
	})
	if len(agents) == 0 {
		return nil
	}
	a := slices.MaxFunc(agents, func(a, b *account) int { return cmp.Compare(seconds(a.steps), seconds(b.steps)) })
	p := &Plan{launch: a.launch, files: map[string]string{}, own: findOwnCode(a.launch, a.steps)}
	p.varies, p.unsteady = run.Varies, a.unsteady
	var changes []change
	for _, s := range a.steps {
		for _, loaded := range []map[string]module{s.Earlier, s.Modules} {
			for name, m := range loaded {
				p.files[name] = m.File
			}
		}
		if changes = append(changes, s.Changes...); !s.Failed {
			s.Changes, changes = changes, nil
			p.steps = append(p.steps, s)
		}
	}
	if a.unfit != nil {
		p.abandon(a.unfit)
	}
	for i, s := range p.steps {
		if why := cmp.Or(p.afterChange(s), p.capturesFiles(i, run), p.captures(i, s)); why != "" {
			p.stopAt(i, why)
			break
		}
	}
	return p
}

func seconds(steps []step) (sum float64) {
	for _, s := range steps {
		sum += s.Seconds
	}
	return sum
}

// Worthwhile reports whether the plan saves more than it costs.
func (p *Plan) Worthwhile() bool { return seconds(p.steps) >= worthwhile }

// Obstacle says why imports that take long are left to each start, if any are.
func (p *Plan) Obstacle() string {
	if p.leftOut < worthwhile {
		return ""
	}
	return p.obstacle
}

// stopAt leaves a step and all later ones to each start.
func (p *Plan) stopAt(i int, why string) {
	p.obstacle = "importing " + p.steps[i].Name + " " + why
	p.leftOut += seconds(p.steps[i:])
	p.steps = p.steps[:i]
}

func (p *Plan) abandon(why error) {
	p.leftOut += seconds(p.steps)
	p.steps, p.obstacle = nil, why.Error()
}

// hooks are made to be replaced, and are looked up at each use. Test runners replace them all.
var hooks = []string{
	"sys.", "warnings.", "_py_warnings.", "pdb.", "threading.excepthook", "_pytest.", "logging._",
	"__main__.", "__mp_main__.", "sitecustomize", // these are part of Python's start-up
}

func (p *Plan) afterChange(s step) string {
	for _, c := range s.Changes {
		isHook := slices.ContainsFunc(hooks, func(hook string) bool { return strings.HasPrefix(c.Name, hook) })
		if !isHook && !p.own.holds(c.Module, p.files[c.Module]) {
			return "comes after a change to " + c.Name
		}
	}
	return ""
}

func (p *Plan) capturesFiles(i int, run Run) string {
	s := p.steps[i]
	if s.touched != "" {
		return "changes or reaches " + s.touched
	}
	for _, path := range s.looked {
		if run.Owns(path) && !slices.ContainsFunc(p.steps[:i+1], func(s step) bool { return slices.Contains(s.created, path) }) {
			return "reads " + path + ", which differs between runs"
		}
	}
	return ""
}

// captures says what the ith import, as the witness or a template reports it, would keep from a later start.
func (p *Plan) captures(i int, s step) string {
	for _, name := range slices.Sorted(maps.Keys(s.Modules)) {
		if file := s.Modules[name].File; p.own.holds(name, file) {
			return "runs the agent's own code, in " + file
		} else if cold, loaded := p.files[name]; loaded && cold != file {
			return fmt.Sprintf("finds another %s than the agent does", name)
		}
	}
	slices.Sort(s.Variables)
	for _, name := range s.Variables {
		value := p.env[name]
		if given, isSet := p.steps[i].settings[name]; isSet && (p.unsteady[name] || slices.Contains(s.Overwrote, name)) {
			return "reads " + name + ", which is set more than once"
		} else if given != nil {
			value = *given
		}
		if s.depends(name) && p.varies(name, value) {
			return "reads " + name + ", which differs between runs"
		}
	}
	return ""
}

// depends reports whether a step may have kept a variable's value. One that goes through all
// variables is looking for its settings, or copies them for a child, and has no use for mishap's.
func (s step) depends(name string) bool {
	return slices.Contains(s.Variables, name) && (!s.Scans || !strings.HasPrefix(name, "MISHAP_"))
}

// unrewritten lists the modules that pytest loaded for the cold start, to explain their failed assertions.
func (p *Plan) unrewritten() (names []string) {
	for _, s := range p.steps {
		for name, m := range s.Modules {
			if strings.HasPrefix(m.Loader, "_pytest.") {
				names = append(names, name)
			}
		}
	}
	return names
}
