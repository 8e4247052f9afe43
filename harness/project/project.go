// Package project turns mishap.yaml, and the choices that override it, into the cases of a user's agent.
package project

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/redact"
)

// Choices are made for one command, and override the file.
type Choices struct {
	Command   []string
	Submit    string
	Tapes     []string
	Via, Live []string
}

// A Project is a user's agent and its recordings.
type Project struct {
	Choices
	file     *config.File
	redactor *redact.Redactor
	// commands holds each case's own, for the lines that reproduce its findings.
	commands map[string][]string
	// played holds each case's stand-ins.
	played   []*standins.Set
	fixtures *fixtures
}

// A UsageError means that neither the file nor the choices say enough.
type UsageError struct{ error }

// A SystemError means that this machine cannot run the agent as the project asks.
type SystemError struct{ error }

// New applies the choices to the file.
func New(file *config.File, choices Choices) (_ *Project, err error) {
	p := &Project{Choices: choices, file: file, commands: map[string][]string{}}
	if file.Env == nil {
		file.Env = map[string]string{} // drills and containers add to it
	}
	file.Via = either(p.Via, file.Via)
	file.Live = either(p.Live, file.Live)
	environ := append(os.Environ(), dotenv.Read(".", either(p.Command, file.Command)...).All...)
	for name, value := range file.Env {
		environ = append(environ, name+"="+value)
	}
	p.redactor, err = redact.New(file.Rules, environ)
	return p, err
}

// Shown is a command as it may be printed and saved: with placeholders, which do as well offline.
func (p *Project) Shown(argv []string) []string { return p.redactor.Fork().Command(argv) }

// CommandOf is the command of a case.
func (p *Project) CommandOf(name string) []string { return p.commands[name] }

func either[S ~[]string](first, second S) S {
	if len(first) > 0 {
		return first
	}
	return second
}

// Recordings lists the tapes to test with, each with its command.
func (p *Project) Recordings() (all []config.Recording) {
	listed := p.file.Recordings()
	if len(p.Tapes) == 0 {
		all = listed
	}
	for _, path := range p.Tapes {
		recording := config.Recording{Tape: path}
		same := func(r config.Recording) bool { return filepath.Clean(r.Tape) == filepath.Clean(path) }
		if i := slices.IndexFunc(listed, same); i >= 0 {
			recording = listed[i]
		}
		all = append(all, recording)
	}
	for i := range all {
		all[i].Command = either(p.Command, either(all[i].Command, p.file.Command))
	}
	return all
}

// submitOf is the line that gives a worker the task of a case.
func (p *Project) submitOf(name string) string {
	for _, r := range slices.Concat(p.Recordings(), p.file.Recordings()) {
		if CaseName(r.Tape) == name {
			return cmp.Or(p.Submit, r.Submit, p.file.Submit)
		}
	}
	return cmp.Or(p.Submit, p.file.Submit)
}

// CaseName is the name of the case that a tape gives.
func CaseName(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// ReadTape reads a recording, under today's rules if mishap.yaml has any.
func ReadTape(file *config.File, path string) (*tape.Tape, error) {
	recorded, err := tape.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingTape(file, path)
	}
	if err != nil {
		return nil, err
	}
	recorded.Header.Rules = file.RulesOver(recorded.Header.Rules)
	recorded.Header.Wall = min(max(recorded.Header.Wall, 0), maxTapeWait)
	return recorded, nil
}

// Options say how to run one of the agent's commands.
func (p *Project) Options(argv []string) process.Options {
	f := p.file
	var secrets []string
	for _, secret := range f.Secrets {
		secrets = append(secrets, secret.Variable)
	}
	var fresh []string
	for _, container := range f.Containers {
		fresh = append(fresh, container.Variable)
	}
	return process.Options{
		Workers: f.Workers, Fresh: fresh,
		Argv: argv, Resume: f.Resume, Setup: f.Setup, Check: f.Check, Env: f.Env, Via: f.Via, Live: f.Live, Secrets: secrets,
		ColdStarts: f.ColdStarts,
		Warp:       f.Warp, RealTime: f.RealTime, Network: f.Network, NoRestart: f.Restart != nil && !*f.Restart, Offers: f.Allow,
		OfflineEnv: f.OfflineEnv, Writable: f.Writable, Patient: f.Wall != 0, OutputFolder: output.DefaultFolder,
		Databases: f.Databases, Verify: f.Verify,
	}
}
