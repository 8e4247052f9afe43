package reports

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports/internal/script"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/history"
)

func TestSavedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Save("mishap-out", sample(t, "")))
	for _, name := range []string{resultFile, junitFile, markdownFile} {
		golden(t, name, read(t, filepath.Join("mishap-out", name)))
	}
}

func TestOpensVersion1(t *testing.T) {
	r, err := Load(filepath.Join(testdata, "result-v1.json"))
	must(t, err)
	if r.ExitCode() != 1 || r.Runs != 12 || len(r.Cells) != 12 || r.Violations[0].Runs != 3 || len(r.Accept) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestTapesFollowTheirFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Save("mishap-out", sample(t, "")))
	must(t, os.Rename("mishap-out", "shard 1"))
	// Another shard's tape of the same name must not be taken for this one's.
	save(t, new(script.Script), "mishap-out/S005.tape")

	r, err := Load("shard 1")
	must(t, err)
	must(t, Save("mishap-out", r))
	r, err = Load("mishap-out")
	must(t, err)
	if text := terminalText(r); !strings.Contains(text, "applied again") ||
		!strings.Contains(text, "mishap replay 'shard 1/S005.tape' --") {
		t.Error(text)
	}

	must(t, os.RemoveAll("shard 1"))
	r, err = Load("mishap-out")
	must(t, err)
	if text := terminalText(r); r.ExitCode() != 1 || !strings.Contains(text, "The tape could not be read") {
		t.Error(text)
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	if _, err := Load(dir); !strings.Contains(fmt.Sprint(err), "holds no result.json") {
		t.Error(err)
	}
	for content, want := range map[string]string{
		`{"version": 1, "verd`:       "damaged",
		`{"verdict": "held"}`:        "not a saved result",
		`null`:                       "not a saved result",
		`{"version": 2, "runs": {}}`: "upgrade mishap",
		`{"version": 1, "verdict": "held", "shard": {"index": 5, "of": 4}}`: "no shard 5/4",
		"\uFEFF{\"version\": 1,\r\n\"verdict\": \"held\"}\r\n":              "<nil>",
	} {
		must(t, os.WriteFile(filepath.Join(dir, resultFile), []byte(content), 0o600))
		if _, err := Load(dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func FuzzStored(f *testing.F) {
	f.Add(read(f, filepath.Join(testdata, "result-v1.json")))
	f.Add(`{"version":1,"verdict":"held","shard":{"of":3},"missing_shards":[2],"drills":[{"series":{"samples":[{"backlog":-1}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseStored([]byte(text))
		if err != nil {
			return
		}
		file.Result.Cells = file.Cells
		file.Result.Map = *cmp.Or(file.Map, new(result.MapOf(file.Result)))
		eachTape(file.Result, func(path, _ *string) { *path = "" })
		merged, err := result.Merge([]*Result{file.Result})
		must(t, err)
		must(t, (&report{Result: merged}).writeHTML(io.Discard))
		assertInert(t, "the terminal", terminalText(merged))
	})
}

func TestJSONHasNoNull(t *testing.T) {
	bare := finished(result.Run{Judgement: invariants.Judgement{Violations: []invariants.Violation{twice}}})
	bare.Drills = append(bare.Drills, result.NewDrillMeter("D001", "", history.New(&tape.Header{})).End())
	bare.Compare(finished())
	empty := result.New("run", "", nil, nil)
	empty.Finish(nil, 0)
	for _, r := range []*Result{bare, empty} {
		var out bytes.Buffer
		must(t, WriteJSON(&out, r))
		if strings.Contains(out.String(), "null") || strings.Contains(out.String(), `"cells"`) {
			t.Error(out.String())
		}
	}
}
