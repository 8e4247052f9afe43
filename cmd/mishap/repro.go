package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/reports"
)

// self is how the user's shell can start this same program.
func self(args ...string) string {
	program := []string{os.Args[0]}
	executable, _ := os.Executable()
	onPath, _ := exec.LookPath("mishap")
	if output.SameFile(onPath, executable) {
		program = []string{"mishap"}
	} else if _, err := os.Stat("cmd/mishap"); err == nil && strings.Contains(executable, "go-build") {
		program = []string{"go", "run", "./cmd/mishap"}
	}
	return reports.ShellLine(append(program, args...)...)
}

// given repeats those of the named flags that the user gave.
func given(cmd *cobra.Command, names ...string) (args []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(names, f.Name) {
			return
		}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			for _, value := range list.GetSlice() {
				args = append(args, "--"+f.Name, value)
			}
		} else if f.Value.Type() != "bool" {
			args = append(args, "--"+f.Name, f.Value.String())
		} else if f.Value.String() == "true" {
			args = append(args, "--"+f.Name)
		}
	})
	return args
}

// launchFlags are those that change how the agent runs and that no tape holds.
var launchFlags = []string{
	"reference", "defect", "store", "via", "live", "submit", "workers", "warp", "real-time", "network",
}

func withCommand(args, agent []string) []string {
	if len(agent) == 0 {
		return args
	}
	return slices.Concat(args, []string{"--"}, agent)
}

func (t *targetFlags) repro(cmd *cobra.Command) func(*runner.Case, string) string {
	flags := given(cmd, launchFlags...)
	return func(c *runner.Case, tape string) string {
		args := append([]string{"replay", tape}, flags...)
		if t.limits().Refuses(tape) {
			args = append(args, "--unbounded")
		}
		return self(withCommand(args, t.project.Shown(t.project.CommandOf(c.Name)))...)
	}
}

// playLine is the line that plays any one scenario of this job, whose id takes the place of {}.
func (t *targetFlags) playLine(cmd *cobra.Command, selector ...string) string {
	const hole = "SCENARIO_ID"
	flags := given(cmd, append([]string{"tape", "wall", "scenarios", "depth", "seed"}, launchFlags...)...)
	args := slices.Concat([]string{cmd.Name()}, selector, []string{hole, "--out", defaultOut + "/play"}, flags)
	return strings.Replace(self(withCommand(args, t.project.Shown(t.project.Command))...), hole, "{}", 1)
}
