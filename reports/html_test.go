package reports

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/history"
)

// TestInABrowser saves four reports, which testdata/browser/report.test.mjs then uses as a reader would.
func TestInABrowser(t *testing.T) {
	browser := filepath.Join(testdata, "browser")
	chromium := os.Getenv("CHROMIUM")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if chromium == "" {
			chromium, _ = exec.LookPath(name)
		}
	}
	if _, err := os.Stat(filepath.Join(browser, "node_modules")); err != nil || chromium == "" {
		const reason = "needs Chromium on PATH or in CHROMIUM, and: npm ci --prefix reports/testdata/browser"
		if os.Getenv("CI") == "true" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}

	dir := t.TempDir()
	t.Chdir(dir)
	must(t, Save("plain", sample(t, "")))

	marked := sample(t, hostile)
	drill := outage(time.Minute).End()
	drill.Title, drill.Phases[1].Name, drill.Tools[0].Name = hostile, hostile, hostile
	must(t, Save("hostile", marked))
	marked.Drills = []result.Drill{drill, result.NewDrillMeter("D002", "no events", history.New(&tape.Header{})).End()}
	must(t, Save("drill", marked))

	large := result.New("explore", "the reference runtime", sampleInvariants, nil)
	for order := range 100_000 {
		run := heldRun(order)
		run.Faults, run.Step, run.Case = []string{fmt.Sprint("fault-", order%60)}, fmt.Sprint("model ", order/60%30),
			fmt.Sprint("case ", order/1800%8)
		run.Strikes = []result.Strike{{Fault: run.Faults[0], Step: run.Step}}
		large.Add(run)
	}
	large.Finish(nil, time.Minute)
	must(t, Save("large", large))

	node := exec.CommandContext(t.Context(), "node", filepath.Join(browser, "report.test.mjs"))
	node.Env = append(os.Environ(), "CHROMIUM="+chromium, "REPORTS="+dir)
	if out, err := node.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
