package reaper

import (
	"path/filepath"
	"slices"
	"strings"
)

// Launchers are programs that only start another and wait for it, with no clock of their own.
var Launchers = []string{
	"sh", "bash", "dash", "zsh", "ash", "env", "time", "make", "go", "uv", "poetry",
	"npm", "npx", "npm-cli.js", "npx-cli.js", "pnpm", "pnpm.cjs", "yarn", "yarn.js", "corepack",
	"tsx", "tsx/dist/cli.mjs", "dotenv", "cross-env",
}

// A Process is a live process of a command.
type Process struct {
	ID     int
	parent int
	busy   bool // running, or waiting for a core or a disk
}

// Is reports whether the process is one of these programs, or Node running one of these scripts.
func (p Process) Is(programs ...string) bool {
	args := arguments(p.ID)
	if len(args) == 0 {
		return false
	}
	program := args[0]
	if filepath.Base(program) == "node" && len(args) > 1 {
		program = args[1]
	} else if !filepath.IsAbs(program) {
		program, _, _ = strings.Cut(program, " ") // npm retitles itself "npm start"
	}
	return slices.ContainsFunc(programs, func(name string) bool { return strings.HasSuffix("/"+program, "/"+name) })
}

// Mentions reports whether one of the process's arguments holds the text.
func (p Process) Mentions(text string) bool {
	return slices.ContainsFunc(arguments(p.ID), func(arg string) bool { return strings.Contains(arg, text) })
}

// behindLaunchers finds the processes that a user would call the agent.
func behindLaunchers(all []Process, id int) (agents []Process) {
	process := Process{ID: id}
	if process.Is(Launchers...) {
		for _, child := range all {
			if child.parent == id {
				agents = append(agents, behindLaunchers(all, child.ID)...)
			}
		}
	}
	if len(agents) == 0 {
		return []Process{process}
	}
	return agents
}

// below walks down from a process.
func below(root int, children func(parent int) []Process) []Process {
	found := children(root)
	for i := 0; i < len(found); i++ {
		found = append(found, children(found[i].ID)...)
	}
	return found
}
