package main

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

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/names"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/dotenv"
)

// checkedTarget is the target, once each name in mishap.yaml has been found in
// one of the agent's recordings, including those that --tape leaves out.
func (t *targetFlags) checkedTarget(cmd *cobra.Command) (runner.CaseSet, error) {
	target, err := t.target(cmd)
	if err != nil || t.reference {
		return target, t.placeService(err)
	}
	others := sync.OnceValue(t.readLeftOut) // tapes may be large, and are seldom needed
	target.LeftOut = func() (subjects []*scenarios.Subject) {
		for _, other := range others() {
			subjects = append(subjects, other.Subject(other.name, t.file.Allow))
		}
		return subjects
	}
	if t.checkNames(t.played) == nil {
		return target, nil
	}
	all := slices.Clone(t.played)
	for _, other := range others() {
		if other.unreadable {
			return target, nil // the name may be on that tape; a job with all of them will tell
		}
		all = append(all, other.Set)
	}
	return target, t.checkNames(all)
}

func (t *targetFlags) checkNames(recordings []*standins.Set) error {
	known := names.Known{Rules: t.file.Rules, Hosts: t.hosts()}
	for _, standIns := range recordings {
		known.Learn(standIns.Events)
	}
	if mistake := known.Check(); mistake != nil {
		return t.file.Source.Place(mistake)
	}
	return t.checkVariables(recordings)
}

// A leftOutTape is a recording that --tape passes over.
type leftOutTape struct {
	*standins.Set
	name       string
	unreadable bool
}

func (t *targetFlags) readLeftOut() (others []leftOutTape) {
	for _, path := range t.leftOut() {
		other := leftOutTape{name: caseName(path)}
		recorded, err := t.readTape(path)
		if err == nil {
			other.Set, err = standins.FollowPlan(recorded)
		}
		if err != nil && len(t.file.Recordings()) == 0 {
			continue // nothing says that this file is one of the agent's
		} else if err != nil {
			other.Set, other.unreadable = new(standins.Set), true
		}
		others = append(others, other)
	}
	return others
}

// leftOut lists the tapes that --tape passes over: those of mishap.yaml, or if it has none, those beside the chosen ones.
func (t *targetFlags) leftOut() (paths []string) {
	for _, r := range t.file.Recordings() {
		paths = append(paths, r.Tape)
	}
	if len(paths) == 0 {
		for _, path := range t.tapes {
			paths = append(paths, tapesBeside(path)...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return slices.ContainsFunc(t.recordings(), func(r config.Recording) bool { return sameFile(r.Tape, path) })
	})
}

func tapesBeside(path string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // a folder that cannot be listed has none to offer
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".tape") && entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return paths
}

func (t *targetFlags) missingTape(path string) error {
	problem := fmt.Sprintf("there is no tape %s%s; make one with `mishap record -o %s -- CMD...`",
		path, yamlfile.DidYouMean(path, tapesBeside(path)), reports.ShellLine(path))
	if path == t.file.Tape {
		return t.file.Mistake(problem, "tape")
	}
	if i := slices.IndexFunc(t.file.Tapes, func(r config.Recording) bool { return r.Tape == path }); i >= 0 {
		return t.file.Mistake(problem, "tapes", i, "tape")
	}
	return errors.New(problem)
}

// variables are those that the agent is started with, or may load from a .env file.
func (t *targetFlags) variables() map[string]string {
	variables := map[string]string{}
	loaded := dotenv.Read(".", either(t.command, t.file.Command)...).All
	for _, entry := range append(loaded, os.Environ()...) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	maps.Copy(variables, t.file.Env)
	maps.Copy(variables, t.file.OfflineEnv)
	if t.drilling {
		maps.Copy(variables, t.file.Drill.Env)
	}
	for _, c := range t.file.Containers {
		variables[c.Variable] = c.URL
	}
	return variables
}

// hosts lists where the agent's services are today.
func (t *targetFlags) hosts() (hosts []string) {
	variables := t.variables()
	for _, name := range slices.Concat(t.file.Via, t.file.Live) {
		if u, err := url.Parse(variables[name]); err == nil {
			hosts = append(hosts, u.Host)
		}
	}
	return hosts
}

// checkVariables refuses a secret that the agent neither has nor had when it was recorded, as it could never leak.
func (t *targetFlags) checkVariables(recordings []*standins.Set) error {
	known := slices.Collect(maps.Keys(t.variables()))
	for _, standIns := range recordings {
		known = slices.AppendSeq(known, maps.Keys(standIns.Header.Placeholders))
	}
	slices.Sort(known)
	for i, secret := range t.file.Secrets {
		if !slices.Contains(known, secret.Variable) {
			problem := fmt.Sprintf("%s is neither set nor on a tape%s; correct it, or set it to any value",
				secret.Variable, yamlfile.DidYouMean(secret.Variable, known))
			return t.file.Mistake(problem, "secrets", i, "variable")
		}
	}
	return nil
}

// placeService gives its line and the nearest name to an error about a variable that mishap.yaml names, and that is not set.
func (t *targetFlags) placeService(err error) error {
	if _, misused := errors.AsType[*process.UsageError](err); !misused {
		return err
	}
	known := slices.Sorted(maps.Keys(t.variables()))
	for _, list := range []struct {
		key             string
		flagged, listed []string
	}{{"via", t.via, t.file.Via}, {"live", t.live, t.file.Live}} {
		for i, name := range list.listed {
			remedy, isAbout := strings.CutPrefix(err.Error(), "--"+list.key+" "+name+": ")
			if isAbout && len(list.flagged) == 0 && !slices.Contains(known, name) {
				problem := fmt.Sprintf("%s is not set%s; %s", name, yamlfile.DidYouMean(name, known), remedy)
				return t.file.Mistake(problem, list.key, i)
			}
		}
	}
	return err
}

// checkTenants refuses a tenant in mishap.yaml that no drill has tasks for.
func (t *targetFlags) checkTenants(drills []*scenarios.Drill) error {
	var known []string
	for _, d := range drills {
		known = append(known, d.TenantNames()...)
	}
	for _, name := range slices.Sorted(maps.Keys(t.file.Tenants)) {
		if !slices.Contains(known, name) {
			problem := "no drill has this tenant" + yamlfile.Choices(name, known) + "; name it under a drill's `tenants`"
			return t.file.Mistake(problem, "tenants", name)
		}
	}
	return nil
}

// describesAnotherAgent reports whether the current folder's scenarios and drills are not for the reference runtime.
func describesAnotherAgent() bool {
	_, err := os.Stat(config.Name)
	return err == nil
}
