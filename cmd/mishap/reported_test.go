package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var wholeGates = flag.Bool("whole-gates", false, "play every scenario to each reported bug and its twin")

const (
	none        = "-"
	unexplained = "Not looked into yet"
)

// A reportedBug is a row of the table in examples/reported.
type reportedBug struct {
	file, report, language, title string
	// firstTry is "found" or "missed", by the mishap that was there before the agent was written.
	firstTry string
	// code is the finding that states the bug's own harm, if mishap has one, and scenario plays its trigger.
	code, scenario string
	// played is "gate" if the result is from whole gates, and "scenario" if from that one.
	played string
	// lacks says why the bug is missed, if it is.
	lacks string
}

func (b *reportedBug) cells() []*string {
	return []*string{&b.file, &b.report, &b.language, &b.title, &b.firstTry, &b.code, &b.scenario, &b.played, &b.lacks}
}

func (b *reportedBug) found() bool { return b.lacks == none }

const reportedHeader = "file\treport\tlanguage\ttitle\tfirst try\tcode\tscenario\tplayed\tlacks\n"

func reportedTable() string { return repository("examples", "reported", "reports.tsv") }

func readReported(t *testing.T) (bugs []*reportedBug) {
	t.Helper()
	text, err := os.ReadFile(reportedTable())
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), reportedHeader)) {
		bug, cells := &reportedBug{}, strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(cells) != len(bug.cells()) {
			t.Fatalf("%s: %q needs the columns %q", reportedTable(), line, reportedHeader)
		}
		for i, cell := range bug.cells() {
			*cell = cells[i]
		}
		bugs = append(bugs, bug)
	}
	return bugs
}

func writeReported(bugs []*reportedBug) error {
	text := reportedHeader
	for _, bug := range bugs {
		var cells []string
		for _, cell := range bug.cells() {
			cells = append(cells, *cell)
		}
		text += strings.Join(cells, "\t") + "\n"
	}
	return errors.Join(
		os.WriteFile(reportedTable(), []byte(text), 0o600),
		os.WriteFile(repository("docs", "reported-bugs.md"), []byte(reportedPage(bugs)), 0o600),
	)
}

func needNodeAndPython(t *testing.T) {
	t.Helper()
	_, node := exec.LookPath("node")
	_, python := exec.LookPath("python3")
	need(t, "Node and Python", errors.Join(node, python))
}

// play records one form of the agent, and returns the result of a run with no config.
func (b *reportedBug) play(t *testing.T, form string) gjson.Result {
	t.Helper()
	program, scenario := "node", b.scenario
	if filepath.Ext(b.file) == ".py" {
		program = "python3 -B"
	}
	if *wholeGates {
		scenario = ""
	}
	const record = `node "$EXAMPLES/reported/serve.mjs" mishap record --via DEPOT_URL --via SPARE_BASE_URL`
	return gjson.Parse(shell(t, t.TempDir(), 0, fmt.Sprintf(
		`export FORM=%s; TMPDIR=%q %s -- %s "$EXAMPLES/reported/bugs/%s" >&2 && { mishap run --json %s; [ $? != 2 ]; }`,
		form, t.TempDir(), record, program, b.file, scenario)))
}

// shownBy lists the scenarios in which the result has the bug's own finding.
func (b *reportedBug) shownBy(result gjson.Result) (scenarios []string) {
	for _, scenario := range result.Get(everyWay + `.#(code=="` + b.code + `")#.scenario`).Array() {
		scenarios = append(scenarios, scenario.Str)
	}
	return scenarios
}

// measured puts what whole gates have shown into the row.
func (b *reportedBug) measured(shownBy []string) {
	b.played = "gate"
	if len(shownBy) == 0 && b.found() {
		b.lacks = unexplained
	}
	if len(shownBy) > 0 {
		b.lacks = none
		if !slices.Contains(shownBy, b.scenario) {
			b.scenario = shownBy[0]
		}
	}
}

func TestReportedBugs(t *testing.T) {
	t.Parallel()
	needNodeAndPython(t)
	bugs, rewrites := readReported(t), *update && *wholeGates
	if rewrites {
		t.Cleanup(func() {
			if err := writeReported(bugs); err != nil {
				t.Error(err)
			}
		})
	}
	for _, bug := range bugs {
		if !bug.found() && !*wholeGates {
			continue // only a whole gate can show that no scenario finds it
		}
		t.Run(bug.file, func(t *testing.T) {
			t.Parallel()
			result, twin := bug.play(t, "bug"), bug.play(t, "fixed")
			shownBy := bug.shownBy(result)
			if verdict := twin.Get("verdict").Str; verdict != "held" {
				t.Errorf("the twin is %s: %s %s", verdict, twin.Get("violations.#.message"), twin.Get("doubts.#.reason"))
				shownBy = nil
			}
			if len(shownBy) > 0 != bug.found() || !bug.found() && result.Get("verdict").Str == "violated" {
				t.Errorf("the table has %s, and lacks %q; the run found %s",
					bug.code, bug.lacks, result.Get("violations.#.[scenario,code,message]"))
			}
			if rewrites {
				bug.measured(shownBy)
			}
		})
	}
}

func TestReportedBugsDoHarmWithoutMishap(t *testing.T) {
	t.Parallel()
	needNodeAndPython(t)
	shell(t, repository("examples", "reported"), 0, "node proofs.test.mjs")
}
