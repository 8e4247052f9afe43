package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mishap-dev/mishap/fixtures/servertest"
	"github.com/mishap-dev/mishap/harness/target/process"
)

// Each script gets the tiny worker, and a Redis to record it on.
func TestWorkerScripts(t *testing.T) {
	t.Parallel()
	if !process.Watches() {
		t.Skip("only Linux lets mishap see what a submit line connects to")
	}
	// The scripts start Python often, and a version manager's wrapper costs more than it does.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	need(t, "Python", err)
	scripts, _ := filepath.Glob("testdata/workers/*.txtar")
	for _, script := range scripts {
		params, redis := scriptsIn(""), servertest.Redis(t)
		usual := params.Setup
		params.Files = []string{script}
		params.Setup = func(env *testscript.Env) error {
			env.Setenv("REDIS_URL", redis)
			env.Setenv("PATH", filepath.Dir(string(python))+":"+env.Getenv("PATH"))
			worker, err := os.ReadFile("testdata/workers/tiny_worker.py")
			if err == nil {
				err = os.WriteFile(filepath.Join(env.WorkDir, "tiny_worker.py"), worker, 0o600)
			}
			if err != nil {
				return err
			}
			return usual(env)
		}
		testscript.Run(t, params)
	}
}
