package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/fixtures/databases/databasestest"
	"github.com/mishap-dev/mishap/harness/target/process"
)

var update = flag.Bool("update", false, "rewrite the generated docs and the scripts' golden files")

func TestMain(m *testing.M) {
	if handled, code := reexecuted(os.Args[1:]); handled {
		os.Exit(code)
	}
	testscript.Main(m, map[string]func(){"mishap": main, "tiny-agent": tinyAgent, "tiny-services": tinyServices})
}

func repository(path ...string) string {
	root, _ := filepath.Abs("../..")
	return filepath.Join(append([]string{root}, path...)...)
}

// need skips a test that lacks something, except in CI.
func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI must provide %s: %v", what, err)
	} else if err != nil {
		t.Skipf("this needs %s: %v", what, err)
	}
}

func needExamples(t *testing.T) {
	t.Helper()
	_, node := exec.LookPath("node")
	_, python := exec.LookPath("python3")
	_, packages := os.Stat(repository("examples", "node_modules"))
	need(t, "Node, Python, and `npm ci` in examples/", errors.Join(node, python, packages))
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptsIn("testdata/script"))
}

func TestExampleScripts(t *testing.T) {
	t.Parallel()
	needExamples(t)
	testscript.Run(t, scriptsIn("testdata/examples"))
}

func TestSandboxScripts(t *testing.T) {
	t.Parallel()
	if !process.Watches() {
		t.Skip("only Linux lets mishap see all that an agent does")
	}
	_, err := exec.LookPath("node")
	need(t, "Node", err)
	testscript.Run(t, scriptsIn("testdata/sandbox"))
}

func scriptsIn(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", repository("examples"))
			env.Setenv("HOME", os.Getenv("HOME")) // version managers find Node and Python there
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "json": jsonIs, "repro": repro},
	}
}

// exits CODE PROGRAM ARG... runs a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// everyWay is the gjson path to a result's findings, and all that is grouped under them.
const everyWay = `[violations,violations.#.also]|@flatten:{"deep":true}`

// json PATH VALUE checks a gjson path in the last standard output.
func jsonIs(ts *testscript.TestScript, negated bool, args []string) {
	output := ts.ReadFile("stdout")
	if got := gjson.Get(output, args[0]); !gjson.Valid(output) || (got.String() == args[1]) == negated {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

// repro runs the printed command of each finding in the last standard output,
// and checks its tape. Both must show the finding again.
func repro(ts *testscript.TestScript, _ bool, _ []string) {
	findings := gjson.Get(ts.ReadFile("stdout"), "violations").Array()
	if len(findings) == 0 {
		ts.Fatalf("there is no finding")
	}
	for _, finding := range findings {
		line := finding.Get("repro").Str
		exits(ts, false, []string{"1", "sh", "-c", `mishap() { command mishap --json "$@"; }; ` + line})
		same := []string{everyWay + `.#(id=="` + finding.Get("id").Str + `").invariant`, finding.Get("invariant").Str}
		jsonIs(ts, false, same)
		exits(ts, false, []string{"1", "mishap", "check", "--json", finding.Get("tape").Str})
		jsonIs(ts, false, same)
	}
}

// Each script gets a database of its own, in DATABASE_URL.
func TestDatabaseScripts(t *testing.T) {
	t.Parallel()
	needExamples(t)
	params := scriptsIn("testdata/databases")
	databasestest.New(t, "")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("DATABASE_URL", databasestest.New(t, ""))
		return setup(env)
	}
	testscript.Run(t, params)
}
