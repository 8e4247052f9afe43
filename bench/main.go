// Command bench times a mishap binary beside its baselines, and prints Markdown tables.
//
//	go run . MISHAP [ROW...]
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A row is one piece of work. It prints its own lines of its table.
type row struct {
	name string
	*table
	measure func()
}

type table struct{ name, columns string }

var (
	goals = &table{"goals", "Work|mishap|Baseline|Ratio|Goal|Met"}
	large = &table{"large", "Input|Verb|CPU, small|CPU, large|Growth|Wall, large|Memory, large"}
)

var rows = []row{
	{"runs", goals, judgedRuns},
	{"command", goals, commandSweep},
	{"python", goals, pythonGates},
	{"proxy", goals, recordingRate},
	{"stream", goals, streamDelay},
	{"replay", goals, replaying},
	{"import", goals, importing},
	{"check", goals, checking},
	{"start", goals, startUp},
	{"postgres", goals, postgresCosts},
	// Each step sends the history again, so 200 steps send ten times the bytes of 63.
	{"steps", large, growing("63 and 200 steps, history up to 1 MB",
		shape{Steps: 63, Parallel: 1, Result: 5000}, shape{Steps: 200, Parallel: 1, Result: 5000})},
	{"parallel", large, growing("50 and 500 parallel calls",
		shape{Steps: 1, Parallel: 50, Result: 500}, shape{Steps: 1, Parallel: 500, Result: 500})},
	{"events", large, growing("100,000 and 1,000,000 events",
		shape{Steps: 1, Parallel: 1, Events: 1e5}, shape{Steps: 1, Parallel: 1, Events: 1e6})},
	{"body", large, growing("a body of 5 and 50 MB",
		shape{Steps: 1, Parallel: 1, Upload: 5e6}, shape{Steps: 1, Parallel: 1, Upload: 50e6})},
	{"calls", large, separateCalls},
	{"scenarios", large, manyScenarios},
	{"report", large, largeReport},
}

// roles are what this program does when it starts itself.
var roles = map[string]func(args []string){
	"--row":           measureRow,
	"--upstream":      serveUpstream,
	"--reverse-proxy": serveReverseProxy,
	"--bare":          bareLoop,
	"--caller":        callerCommand,
	"--agent":         agentCommand,
	"--conversation":  serveConversation,
	"--cassette":      conversationCassette,
	"--go-record":     goRecord,
	"--go-run":        goRun,
	"--go-result":     goResult,
	"--serve-once":    serveOnce,
	"--statements":    timeStatements,
}

// The paths of the binary under test, of this program, and of the examples.
var mishap, self, examples string

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if len(os.Args) < 2 {
		log.Fatal("usage: go run . MISHAP [ROW...]")
	}
	self = must(os.Executable())
	if role := roles[os.Args[1]]; role != nil {
		role(os.Args[2:])
		return
	}
	mishap, examples = must(filepath.Abs(os.Args[1])), must(filepath.Abs("../examples"))
	var current *table
	var failed []string
	for _, r := range selectRows(os.Args[2:]) {
		if r.table != current {
			current = r.table
			fmt.Println()
			printLine(strings.Split(r.columns, "|")...)
			fmt.Println(strings.Repeat("|---", strings.Count(r.columns, "|")+1) + "|")
		}
		if startRow(r.name) != nil {
			failed = append(failed, r.name)
		}
	}
	if len(failed) > 0 {
		log.Fatalf("could not measure: %s", strings.Join(failed, ", "))
	}
}

// selectRows takes the names of rows or tables. No name means all.
func selectRows(names []string) []row {
	known := []string{goals.name, large.name}
	for _, r := range rows {
		known = append(known, r.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			log.Fatalf("there is no row %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return len(names) > 0 && !slices.Contains(names, r.name) && !slices.Contains(names, r.table.name)
	})
}

// startRow gives a row a process and a folder of its own, so that no row pays for another's heap.
func startRow(name string) error {
	cmd := exec.Command(self, "--row", name, mishap, examples)
	cmd.Dir, cmd.Stdout, cmd.Stderr = must(os.MkdirTemp("", "mishap-bench-")), os.Stdout, os.Stderr
	err := cmd.Run()
	if os.Getenv("BENCH_KEEP") != "" {
		log.Printf("the files of %s are in %s", name, cmd.Dir)
		return err
	}
	return cmp.Or(err, os.RemoveAll(cmd.Dir))
}

func measureRow(args []string) {
	mishap, examples = args[1], args[2]
	selectRows(args[:1])[0].measure()
}

func printLine(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

// printGoal prints a line of the first table. A zero ratio is left out.
func printGoal(work, ours, baseline string, ratio float64, goal string, met bool) {
	shown, verdict := "", "**no**"
	if ratio != 0 {
		shown = fmt.Sprintf("%.2f", ratio)
	}
	if met {
		verdict = "yes"
	}
	printLine(work, ours, baseline, shown, goal, verdict)
}

func check(err error) {
	if err != nil {
		log.Panic(err) // deferred calls stop the row's servers
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
