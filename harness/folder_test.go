package harness_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text), 0o644))
}

// runInto plays a scenario that the agent fails, and saves the result.
func runInto(t *testing.T, agent *harness.Agent, dir string, interrupted bool) *reports.Result {
	t.Helper()
	s := must(agent.Suite())
	s.Out = must(output.Open(dir))
	defer s.Out.Close()
	result := must(s.Run(t.Context(), must(scenarios.Select(scenarios.Builtin(), []string{"S012"}))))
	result.Interrupted = interrupted
	must(0, s.Out.Save(result))
	return result
}

func namesIn(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func modeOf(path string) fs.FileMode { return must(os.Stat(path)).Mode().Perm() }

// seenByGit makes the current folder a repository, and lists what `git add` would take.
func seenByGit(t *testing.T) []string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(0, exec.CommandContext(t.Context(), "git", "init", "-q").Run())
	list := exec.CommandContext(t.Context(), "git", "ls-files", "--others", "--exclude-per-directory=.gitignore")
	return strings.Fields(string(must(list.Output())))
}

func TestAFolderLosesOnlyWhatMishapWrote(t *testing.T) {
	agent, dir := record(t, refundScript, loop{}.do), t.TempDir()
	for _, name := range []string{"notes.txt", "S012.tape"} {
		writeFile(t, filepath.Join(dir, name), "mine")
	}
	result := runInto(t, agent, dir, false)
	next := must(output.Open(dir, result.Violations[0].Tape))
	beside := must(output.Open(dir))
	must(0, next.Save(result))
	_, _ = beside.Close(), next.Close()

	want := strings.Fields(".gitignore .mishap-files S012.2.tape S012.tape junit.xml notes.txt report.html result.json run-2 summary.md")
	if left := namesIn(dir); !slices.Equal(left, want) || string(must(os.ReadFile(filepath.Join(dir, "S012.tape")))) != "mine" {
		t.Errorf("got %v, want %v", left, want)
	}
}

func TestTheOutputIsPrivateAndHiddenFromGit(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	for _, dir := range []string{"mishap-out", "mishap-out/shard-1", "results", "results/nightly"} {
		t.Run(dir, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(0, os.MkdirAll(dir, 0o755))
			for range 2 {
				runInto(t, agent, dir, true)
			}
			must(0, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
				if modeOf(path)&0o077 != 0 {
					t.Errorf("%s has the mode %v", path, modeOf(path))
				}
				return err
			}))
			if seen := seenByGit(t); len(seen) > 0 {
				t.Errorf("git sees %v", seen)
			}
		})
	}
}

func TestAUsersOwnFolderStaysTheirs(t *testing.T) {
	agent := record(t, refundScript, loop{}.do)
	t.Chdir(t.TempDir())
	writeFile(t, "docs/agent.tape", "mine")
	before := modeOf("docs")
	for range 2 {
		runInto(t, agent, "docs", false)
	}
	if seen := seenByGit(t); !slices.Equal(seen, []string{"docs/agent.tape"}) || modeOf("docs") != before {
		t.Errorf("git sees %v, and the mode is %v", seen, modeOf("docs"))
	}

	edited := string(must(os.ReadFile("docs/.gitignore"))) + "*.log\n"
	writeFile(t, "docs/.gitignore", edited)
	result := runInto(t, agent, "docs", false)
	if string(must(os.ReadFile("docs/.gitignore"))) != edited || !strings.Contains(strings.Join(result.Notes, ""), ".gitignore") {
		t.Errorf("their .gitignore was changed, or they were not told: %v", result.Notes)
	}
}

func TestOnlyAWholeResultReplacesTheEarlierOne(t *testing.T) {
	agent, dir := record(t, refundScript, loop{}.do), t.TempDir()
	earlier := filepath.Join(dir, "earlier-result")
	runInto(t, agent, dir, false)
	whole := namesIn(dir)

	refused := must(output.Open(dir))
	if _, err := reports.Load(dir); err == nil {
		t.Error("a job that was killed now would seem to have the last one's result")
	}
	must(0, refused.Restore())
	must(0, refused.Close())
	if got := namesIn(dir); !slices.Equal(got, whole) {
		t.Errorf("bad input left %v of %v", got, whole)
	}

	for range 2 {
		runInto(t, agent, dir, true)
		if kept := must(reports.Load(earlier)); kept.Interrupted || filepath.Dir(kept.Violations[0].Tape) != earlier {
			t.Errorf("kept %+v", kept)
		}
	}
	runInto(t, agent, dir, false)
	if got := namesIn(dir); !slices.Equal(got, whole) {
		t.Errorf("got %v, want %v", got, whole)
	}
}

func TestAPartialResultWithAFindingOutlastsEmptyOnes(t *testing.T) {
	broken, sound := record(t, refundScript, loop{}.do), record(t, refundScript, loop{key: byOrder}.do)
	dir := t.TempDir()
	for _, agent := range []*harness.Agent{sound, broken, sound, sound} {
		runInto(t, agent, dir, true)
	}
	if kept := must(reports.Load(filepath.Join(dir, "earlier-result"))); len(kept.Violations) == 0 {
		t.Errorf("kept %+v", kept)
	}
}
