package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mishap-dev/mishap/harness/target/process"
)

func TestRowsAndRecordsInFilesAreEffects(t *testing.T) {
	t.Parallel()
	if !process.Watches() {
		t.Skip("only Linux lets mishap see what a write changes")
	}
	for name, program := range map[string]string{"Node": "node", "Python": "python3"} {
		_, err := exec.LookPath(program)
		need(t, name, err)
	}
	scripts := scriptsIn("testdata/records")
	setup := scripts.Setup
	scripts.Setup = func(env *testscript.Env) error {
		env.Setenv("AGENT", repository("cmd/mishap/testdata/records/agent.py"))
		env.Setenv("PYTHONDONTWRITEBYTECODE", "1")
		return setup(env)
	}
	testscript.Run(t, scripts)
}
