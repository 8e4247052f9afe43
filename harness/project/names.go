package project

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/names"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/dotenv"
)

// checked looks for each name in mishap.yaml in the agent's recordings, including those that --tape leaves out.
func (p *Project) checked(target runner.CaseSet, err error) (runner.CaseSet, error) {
	if err != nil {
		return target, p.placeService(err)
	}
	others := sync.OnceValue(p.readLeftOut) // tapes may be large, and are seldom needed
	target.LeftOut = func() (subjects []*scenarios.Subject) {
		for _, other := range others() {
			subjects = append(subjects, other.Subject(other.name, p.file.Allow))
		}
		return subjects
	}
	if p.checkNames(p.played) == nil {
		return target, nil
	}
	all := slices.Clone(p.played)
	for _, other := range others() {
		if other.unreadable {
			return target, nil // the name may be on that tape; a job with all of them will tell
		}
		all = append(all, other.Set)
	}
	return target, p.checkNames(all)
}

func (p *Project) checkNames(recordings []*standins.Set) error {
	known := names.Known{Rules: p.file.Rules, Hosts: p.hosts()}
	known.Scenarios, _ = scenarios.ReadDir(p.file.Scenarios) // the job that plays them reports a broken one
	for _, standIns := range recordings {
		known.Learn(standIns.Events)
	}
	if mistake := known.Check(); mistake != nil {
		return p.file.Source.Place(mistake)
	}
	return p.checkVariables(recordings)
}

// A leftOutTape is a recording that --tape passes over.
type leftOutTape struct {
	*standins.Set
	name       string
	unreadable bool
}

func (p *Project) readLeftOut() (others []leftOutTape) {
	for _, path := range p.leftOut() {
		other := leftOutTape{name: CaseName(path)}
		recorded, err := ReadTape(p.file, path)
		if err == nil {
			other.Set, err = standins.FollowPlan(recorded)
		}
		if err != nil && len(p.file.Recordings()) == 0 {
			continue // nothing says that this file is one of the agent's
		} else if err != nil {
			other.Set = new(standins.Set)
			other.unreadable = true
		}
		others = append(others, other)
	}
	return others
}

// leftOut lists the tapes that --tape passes over: those of mishap.yaml, or if it has none, those
// beside the chosen ones; and those of the same test suite.
func (p *Project) leftOut() (paths []string) {
	for _, r := range p.file.Recordings() {
		paths = append(paths, r.Tape)
	}
	if len(paths) == 0 {
		for _, path := range p.Tapes {
			paths = append(paths, tapesBeside(path)...)
		}
	}
	for _, path := range p.Tapes {
		paths = append(paths, tapesOfSuite(path)...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return slices.ContainsFunc(p.Recordings(), func(r config.Recording) bool { return output.SameFile(r.Tape, path) })
	})
}

func tapesBeside(path string) []string { return tapesIn(filepath.Dir(path)) }

func tapesIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has none to offer
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".tape") && entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// tapesOfSuite lists the tapes of a test suite, which keeps them as tapes/MODULE/TEST.tape, if path is one of them.
func tapesOfSuite(path string) (paths []string) {
	suite := filepath.Dir(filepath.Dir(path))
	if filepath.Base(suite) != "tapes" {
		return nil
	}
	modules, _ := os.ReadDir(suite) // a folder that cannot be listed has none to offer
	for _, module := range modules {
		paths = append(paths, tapesIn(filepath.Join(suite, module.Name()))...)
	}
	return paths
}

func missingTape(file *config.File, path string) error {
	problem := fmt.Sprintf("there is no tape %s%s; make one with `mishap record -o %s -- CMD...`",
		path, yamlfile.DidYouMean(path, tapesBeside(path)), reports.ShellLine(path))
	if path == file.Tape {
		return file.Mistake(problem, "tape")
	}
	if i := slices.IndexFunc(file.Tapes, func(r config.Recording) bool { return r.Tape == path }); i >= 0 {
		return file.Mistake(problem, "tapes", i, "tape")
	}
	return errors.New(problem)
}

// variables are those that the agent is started with, or may load from a .env file.
func (p *Project) variables() map[string]string {
	variables := map[string]string{}
	loaded := dotenv.Read(".", either(p.Command, p.file.Command)...).All
	for _, entry := range append(loaded, os.Environ()...) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	maps.Copy(variables, p.file.Env)
	maps.Copy(variables, p.file.OfflineEnv)
	for _, c := range p.file.Containers {
		variables[c.Variable] = c.URL
	}
	return variables
}

// hosts lists where the agent's services are today.
func (p *Project) hosts() (hosts []string) {
	variables := p.variables()
	for _, name := range slices.Concat(p.file.Via, p.file.Live) {
		if u, err := url.Parse(variables[name]); err == nil {
			hosts = append(hosts, u.Host)
		}
	}
	return hosts
}

// checkVariables refuses a secret that the agent neither has nor had when it was recorded, as it could never leak.
func (p *Project) checkVariables(recordings []*standins.Set) error {
	known := slices.Collect(maps.Keys(p.variables()))
	for _, standIns := range recordings {
		known = slices.AppendSeq(known, maps.Keys(standIns.Header.Placeholders))
	}
	slices.Sort(known)
	for i, secret := range p.file.Secrets {
		if !slices.Contains(known, secret.Variable) {
			problem := fmt.Sprintf("%s is neither set nor on a tape%s; correct it, or set it to any value",
				secret.Variable, yamlfile.DidYouMean(secret.Variable, known))
			return p.file.Mistake(problem, "secrets", i, "variable")
		}
	}
	return nil
}

// placeService gives its line and the nearest name to an error about a variable that mishap.yaml
// names, and that is not set, or is a model's.
func (p *Project) placeService(err error) error {
	misuse, misused := errors.AsType[*process.UsageError](err)
	if !misused {
		return err
	}
	known := slices.Sorted(maps.Keys(p.variables()))
	for _, list := range []struct {
		key             string
		flagged, listed []string
	}{{"via", p.Via, p.file.Via}, {"live", p.Live, p.file.Live}, {"databases", nil, p.file.Databases}} {
		for i, name := range list.listed {
			remedy, isAbout := strings.CutPrefix(strings.TrimPrefix(err.Error(), "--"), list.key+" "+name+": ")
			if isAbout && len(list.flagged) == 0 && misuse.LiveModel {
				return p.file.Mistake(name+": "+remedy, list.key, i)
			}
			if isAbout && len(list.flagged) == 0 && !slices.Contains(known, name) {
				problem := fmt.Sprintf("%s is not set%s; %s", name, yamlfile.DidYouMean(name, known), remedy)
				return p.file.Mistake(problem, list.key, i)
			}
		}
	}
	return err
}

// CheckTenants refuses a tenant in mishap.yaml that no drill has tasks for.
func (p *Project) CheckTenants(drills []*scenarios.Drill) error {
	var known []string
	for _, d := range drills {
		known = append(known, d.TenantNames()...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.file.Tenants)) {
		if !slices.Contains(known, name) {
			problem := "no drill has this tenant" + yamlfile.Choices(name, known) + "; name it under a drill's `tenants`"
			return p.file.Mistake(problem, "tenants", name)
		}
	}
	return nil
}
