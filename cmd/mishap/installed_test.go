package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// sdkPython is the Python that has the SDKs and pytest.
func sdkPython(t *testing.T) string {
	t.Helper()
	python := os.Getenv("MISHAP_TEST_SDK_PYTHON")
	if python == "" {
		need(t, "a Python with the SDKs and pytest", errors.New("MISHAP_TEST_SDK_PYTHON is not set"))
	}
	return python
}

const printPackagesFolder = `import sysconfig; print(sysconfig.get_path("purelib"))`

// pack makes this program's packages in a folder.
func pack(t *testing.T, dist string) {
	t.Helper()
	shell(t, repository(), 0, fmt.Sprintf(`mkdir -p '%[3]s' && go run ./packaging -version v1.2.3 -platform %[1]s-%[2]s -out '%[3]s' "$(command -v mishap)"`,
		runtime.GOOS, runtime.GOARCH, dist))
}

// The scripts install this program, as `make dist` packs it, from the folder $DIST.
// They find another mishap on the PATH, unless they replace that.
func TestInstalledScripts(t *testing.T) {
	t.Parallel()
	python := sdkPython(t)
	_, err := exec.LookPath("npm")
	need(t, "npm", err)
	dist := t.TempDir()
	pack(t, dist)
	packages := shell(t, dist, 0, python+" -c '"+printPackagesFolder+"'")
	services, err := exec.LookPath("tiny-services")
	if err != nil {
		t.Fatal(err)
	}

	params := scriptsIn("testdata/installed")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("DIST", dist)
		env.Setenv("SDK_PYTHON", python)
		env.Setenv("SDK_PACKAGES", strings.TrimSpace(packages))
		env.Setenv("SERVICES", services)
		return setup(env)
	}
	testscript.Run(t, params)
}
