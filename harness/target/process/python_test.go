package process

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// pythonWithPackages is an interpreter that has proxy/conformance/testdata/python/requirements.txt.
func pythonWithPackages(t *testing.T) string {
	python := os.Getenv("MISHAP_TEST_SDK_PYTHON")
	if python == "" {
		python = "the Python in MISHAP_TEST_SDK_PYTHON"
	}
	need(t, python)
	return python
}

func TestPythonClientsThatIgnoreTheEnvironmentAreCaptured(t *testing.T) {
	for name, support := range map[string]sandbox.Support{"this system": systemSupport(), "none": sandbox.Unsupervised()} {
		t.Run(name, func(t *testing.T) {
			withSupport(t, support)
			secure, plain := newShop(t, httptest.NewTLSServer), newShop(t, httptest.NewServer)
			o := Options{
				Argv: []string{pythonWithPackages(t), "testdata/clients.py", secure.URL + "/a", plain.URL + "/b"},
				// The sandbox carries TLS on an unusual port only if it knows that port for HTTPS.
				Env: map[string]string{"SECURE": secure.URL}, Network: !support.Supervises, Writable: []string{"/"},
			}
			recorded, output := record(t, o)
			const clients = 8
			equal(t, strings.Count(output, ` real "/a" real "/b"`), clients)
			equal(t, len(event.Exchanges(recorded.Events)), 2*clients)

			o.Events = recorded.Events
			equal(t, playAgainst(t, standins.ReplayStrictly(recorded, false), o).output(t)+"\n", output)
			equal(t, secure.hits.Load()+plain.hits.Load(), 2*clients)
		})
	}
}

func TestAnIdleUvicornSeldomWakesYetStopsAtOnce(t *testing.T) {
	t.Parallel()
	run := play(t, Options{Argv: []string{pythonWithPackages(t), "testdata/idle_server.py"}})
	equal(t, run.output(t), "True True")
}

func TestAPythonAgentsServerRunsOnlyWhileRecording(t *testing.T) {
	t.Parallel()
	o := Options{Argv: []string{pythonWithPackages(t), "testdata/mcp_client.py"}}
	recorded, output, shop := recordMCP(t, o.Argv)
	equal(t, output, `real "/refunds"`)
	for _, exchange := range event.Exchanges(recorded.Events) {
		equal(t, exchange.Request.URL, "stdio://mcp-server/")
	}

	standIns := standins.ReplayStrictly(recorded, false)
	equal(t, playAgainst(t, standIns, o).output(t), output)
	began := time.Now()
	run := playAgainst(t, standIns, o, fault.Rule{Fault: "hang", On: fault.OnMCP})
	equal(t, run.exit(t).Stdout, "timed out\n")
	wasSkipped(t, run, began, 20*time.Second)
	equal(t, len(run.of(event.KindOrphan)), 0)
	equal(t, shop.hits.Load(), 1)
}

func TestAUsersOwnSitecustomizeRunsToo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	equal(t, os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte("greeting = 'hello'"), 0o600), nil)
	argv := python3(t, `import sitecustomize, time; time.sleep(20); print(sitecustomize.greeting)`)
	equal(t, skipped(t, 10*time.Second, Options{Argv: argv, Env: map[string]string{"PYTHONPATH": dir}}).output(t), "hello")
}
