// Package config reads mishap.yaml, and writes a first one from a recording.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// Name is the file that is looked for in the current folder.
	Name = "mishap.yaml"
	// DefaultScenarios is the folder of the user's own scenarios.
	DefaultScenarios = "mishap-scenarios"
	// DefaultDrills is the folder of the user's own drills.
	DefaultDrills = "mishap-drills"
	// MaxWorkers bounds the processes that each run starts.
	MaxWorkers = 16
)

// A File is mishap.yaml. Paths in it are relative to the current folder.
type File struct {
	Version int     `json:"version"`
	Command Command `json:"command"`
	Tape    string  `json:"tape"`
	// Tapes are further recordings of the same agent.
	Tapes []Recording `json:"tapes"`

	Via  []string          `json:"via"`
	Live []string          `json:"live"`
	Env  map[string]string `json:"env"`
	// OfflineEnv holds made-up values, for an agent that checks the form of a key.
	OfflineEnv map[string]string `json:"offline_env"`

	// Databases names the variables whose PostgreSQL database each run gets a copy of.
	Databases  []string    `json:"databases"`
	Containers []Container `json:"containers"`
	Drill      Drill       `json:"drill"`

	// Submit is the line for the shell that gives a worker its task.
	Submit  string `json:"submit"`
	Workers int    `json:"workers"`

	Setup   Command `json:"setup"`
	Resume  Command `json:"resume"`
	Check   Command `json:"check"`
	Verify  Command `json:"verify"`
	Restart *bool   `json:"restart"`
	// Allow opts in to faults that are not fair to every agent.
	Allow []string `json:"allow"`

	Wall     time.Duration `json:"wall"`
	Warp     float64       `json:"warp"`
	RealTime bool          `json:"real_time"`
	Network  bool          `json:"network"`
	Parallel int           `json:"parallel"`
	// ColdStarts turns warm starts off.
	ColdStarts bool `json:"cold_starts"`

	Scenarios string           `json:"scenarios"`
	Drills    string           `json:"drills"`
	Accept    []reports.Accept `json:"accept"`

	tape.Rules

	// Found is false if there is no file.
	Found bool `json:"-"`
	// Source places the mistakes that only the recordings show.
	Source yamlfile.Source `json:"-"`
}

// A Recording is a tape, and the command and the submit line that made it if those are not the usual ones.
type Recording struct {
	Tape    string  `json:"tape"`
	Command Command `json:"command"`
	Submit  string  `json:"submit"`
}

// Recordings lists `tape` and then `tapes`.
func (f *File) Recordings() (all []Recording) {
	if f.Tape != "" {
		all = append(all, Recording{Tape: f.Tape})
	}
	return append(all, f.Tapes...)
}

// A Command is a list of arguments, or one line for the shell.
type Command []string

// UnmarshalText reads a line. Only one that needs a shell gets it.
func (c *Command) UnmarshalText(text []byte) error {
	line := string(text)
	*c = strings.Fields(line)
	plain := strings.ReplaceAll(line, "{run_dir}", "")
	if strings.ContainsAny(plain, "|&;<>()$`\\\"'*?[#~\n") || len(*c) > 0 && strings.Contains((*c)[0], "=") {
		*c = Command{"sh", "-c", line}
	}
	return nil
}

// Load reads the file at path. A missing one gives the defaults.
func Load(path string) (*File, error) {
	if err := checkMisnamed(path); err != nil {
		return nil, err
	}
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Scenarios: DefaultScenarios}, nil
	} else if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the text of a file. Name is used in errors.
func Parse(name string, data []byte) (*File, error) {
	f := &File{Scenarios: DefaultScenarios, Found: true, Source: yamlfile.Source{File: name, Text: data}}
	return f, yamlfile.Decode(name, data, f, check)
}

// Schema is the file's JSON Schema.
func Schema() ([]byte, error) { return yamlfile.Schema[File](Name) }

func check(value any) *yamlfile.Invalid {
	switch v := value.(type) {
	case *File:
		return v.check()
	case *Request:
		return v.check()
	case *Container:
		return v.check()
	case *Recording:
		if v.Tape == "" {
			return &yamlfile.Invalid{Key: "tape", Problem: "say which tape this is"}
		}
	case *tape.Tool:
		v.Class = event.Class(strings.ToLower(string(v.Class)))
		v.Name = classify.NormalName(v.Name)
		v.Undoes = classify.NormalName(v.Undoes)
		v.Reflects = classify.NormalName(v.Reflects)
		return invalid("name", tape.Rules{Tools: []tape.Tool{*v}})
	case *tape.Secret:
		for i, name := range v.Tools {
			v.Tools[i] = classify.NormalName(name)
		}
	case *tape.Ignore:
		return invalid("patterns", tape.Rules{Ignore: *v})
	case *tape.Success:
		return invalid("pattern", tape.Rules{Success: *v})
	case *reports.Accept:
		return checkAccept(v)
	}
	return nil
}

// RulesOver returns the file's rules if it has any, and else a recording's.
func (f *File) RulesOver(recorded tape.Rules) tape.Rules {
	if f.Found && !reflect.ValueOf(f.Rules).IsZero() {
		return f.Rules
	}
	return recorded
}

func invalid(key string, rules tape.Rules) *yamlfile.Invalid {
	if err := rules.Validate(); err != nil {
		return &yamlfile.Invalid{Key: key, Problem: err.Error()}
	}
	return nil
}

func (f *File) check() *yamlfile.Invalid {
	if f.Workers > MaxWorkers {
		return &yamlfile.Invalid{Key: "workers", Problem: fmt.Sprintf("at most %d workers can run at once", MaxWorkers)}
	}
	var optional []string
	for _, kind := range fault.All() {
		if kind.OptIn {
			optional = append(optional, kind.Needs)
		}
	}
	slices.Sort(optional)
	for i, name := range f.Allow {
		if f.Allow[i] = strings.ToLower(name); !slices.Contains(optional, f.Allow[i]) {
			problem := fmt.Sprintf("%q is not one of %s", name, strings.Join(optional, ", "))
			return &yamlfile.Invalid{Key: "allow", Problem: problem, Given: name, Known: optional}
		}
	}
	given := string(f.CancelOn)
	f.CancelOn = event.CancelMeans(strings.ToLower(given))
	means := []string{string(event.BySIGINT), string(event.BySIGTERM), string(event.ByDisconnect)}
	if given != "" && !slices.Contains(means, string(f.CancelOn)) {
		problem := fmt.Sprintf("%q is not one of %s", given, strings.Join(means, ", "))
		return &yamlfile.Invalid{Key: "cancel_on", Problem: problem, Given: given, Known: means}
	}
	if slices.Contains(f.Allow, fault.ContainerRestart) && len(f.Containers) == 0 {
		return &yamlfile.Invalid{Key: "allow", Problem: fault.ContainerRestart + " needs a container; list one under containers"}
	}
	if problem := invalid("redact", tape.Rules{Redact: f.Redact}); problem != nil {
		return problem
	}
	if problem := invalid("never_redact", tape.Rules{NeverRedact: f.NeverRedact}); problem != nil {
		return problem
	}
	if problem := invalid("effects", tape.Rules{Effects: f.Effects, Bookkeeping: f.Bookkeeping}); problem != nil {
		return problem
	}
	return invalid("tools", f.Rules)
}
