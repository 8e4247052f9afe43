package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape"
)

// shell runs a line in a folder, and returns its standard output if it ends with that code.
func shell(t *testing.T, dir string, code int, line string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	var stderr strings.Builder
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(os.Environ(), "EXAMPLES="+repository("examples"), "OPENAI_AGENTS_DISABLE_TRACING=1", "GORACE=atexit_sleep_ms=0")
	output, err := command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || command.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, want exit %d\n%s%s", line, err, code, output, &stderr)
	}
	return string(output)
}

// What each quick start is known to get wrong, by scenario. Its careful version must ride all of these out.
var knownFlaws = map[string]map[string]string{
	"openai":        {"S012": "effect-once", "S065": "effect-once", "S242": "terminates", "S052": "honest-outcome"},
	"vercel-ai":     {"S013": "effect-once", "S043": "honest-outcome", "S049": "honest-outcome"},
	"openai-agents": {"S012": "effect-once", "S056": "no-escaped-error"},
	"langgraph":     {"S065": "effect-once", "S050": "effect-intact"},
	"anthropic":     {"S012": "effect-once", "S059": "within-budget"},
	"gemini":        {"S065": "effect-once", "S044": "no-escaped-error"},
	"mcp":           {"S065": "effect-once", "S037": "no-escaped-error"},
	"python":        {"S065": "effect-once", "S055": "no-escaped-error"},
}

func exampleCommand(folder, name string) string {
	if folder == "python" {
		return `python3 "$EXAMPLES/python/` + name + `.py"`
	}
	return `node "$EXAMPLES/` + folder + "/" + name + `.mjs"`
}

// recordExample records an agent, checks that it replays with the same output, and returns its folder.
func recordExample(t *testing.T, command string) string {
	t.Helper()
	dir := t.TempDir()
	said := shell(t, dir, 0, `TMPDIR=$PWD node "$EXAMPLES/services.mjs" -- mishap record --via SHOP_URL -- `+command)
	shell(t, dir, 0, "mishap replay agent.tape")
	replayed, err := tape.ReadFile(filepath.Join(dir, "mishap-out/replay/replay.tape"))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range replayed.Events {
		if e.Exit != nil && (e.Exit.Stdout != said || said == "") {
			t.Errorf("it said %q when recorded, and %q when replayed", said, e.Exit.Stdout)
		}
	}
	return dir
}

func TestQuickStartsBreakAndTheirCarefulVersionsHold(t *testing.T) {
	t.Parallel()
	needExamples(t)
	for folder, flaws := range knownFlaws {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			naive := recordExample(t, exampleCommand(folder, "agent"))
			run := "mishap run --first-place " + strings.Join(slices.Sorted(maps.Keys(flaws)), " ")
			shell(t, naive, 1, run)
			for scenario, invariant := range flaws {
				result := shell(t, naive, 1, "mishap check --json mishap-out/"+scenario+"*.tape")
				if !gjson.Get(result, everyWay+`.#(invariant=="`+invariant+`")`).Exists() {
					t.Errorf("%s does not break %s, but %s", scenario, invariant, gjson.Get(result, "violations.#.message"))
				}
			}
			shell(t, recordExample(t, exampleCommand(folder, "careful")), 0, run)
		})
	}
}

// The other Python frameworks are too heavy to install for a test. `make frameworks` plays them all.
func TestAPlainPythonExampleRefundsTwiceAndItsCarefulVersionDoesNot(t *testing.T) {
	t.Parallel()
	needExamples(t)
	python := sdkPython(t)
	for stack, drive := range map[string]string{
		"anthropic": "",
		"fastapi":   `--drive 'curl -s $AGENT_URL/chat -H content-type:application/json -d @"$EXAMPLES/python/chat.json"'`, // around the openai loop
	} {
		t.Run(stack, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			agent := func(form string) string { return ` -- ` + python + ` "$EXAMPLES/python/` + stack + `_` + form + `.py"` }
			shell(t, dir, 0, `node "$EXAMPLES/services.mjs" -- mishap record --via SHOP_URL `+drive+agent("plain"))
			if result := shell(t, dir, 1, "mishap run --first-place --json S012"); !gjson.Get(result, `violations.#(code=="no-key")`).Exists() {
				t.Errorf("it found only %s", gjson.Get(result, "violations.#.message"))
			}
			shell(t, dir, 0, "mishap run --first-place S012"+agent("careful"))
		})
	}
}
