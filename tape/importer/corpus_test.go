package importer

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const corpusDir = "../../../shared/corpus"

// corpus returns the rows of the public recordings' index, by column name.
func corpus(t testing.TB) (rows []map[string]string) {
	t.Helper()
	index, err := os.ReadFile(filepath.Join(corpusDir, "SOURCES.tsv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the corpus of public recordings is not beside the repository")
	} else if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(index)), "\n")
	columns := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[columns[i]] = cell
		}
		content, err := os.ReadFile(filepath.Join(corpusDir, row["file"]))
		if err != nil {
			t.Fatal(err)
		}
		row["content"] = string(content)
		rows = append(rows, row)
	}
	return rows
}

// saved returns the tape's file, and checks that it reads back the same.
func saved(t *testing.T, imported *tape.Tape) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.tape")
	if err := tape.WriteFile(path, imported); err != nil {
		t.Fatal(err)
	}
	again, err := tape.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(imported.Events, again.Events, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the tape changed on disk:\n%s", diff)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestCorpus(t *testing.T) {
	for _, row := range corpus(t) {
		t.Run(row["file"], func(t *testing.T) {
			imported := load(t, row["content"])
			exchanges := slices.DeleteFunc(event.Exchanges(imported.Events), func(x event.Exchange) bool { return x.Request.IsTraced() })
			var names []string
			for _, x := range exchanges {
				if want := strings.Replace(row["wire"], "genai", "openai-chat", 1); x.Request.Wire != want {
					t.Errorf("#%d is on wire %q, want %q", x.N, x.Request.Wire, want)
				}
				if x.Reply.Failed != (x.Reply.Status >= 400) {
					t.Errorf("#%d has status %d, and failed is %v", x.N, x.Reply.Status, x.Reply.Failed)
				}
				if x.Reply.Answer != nil {
					for _, call := range x.Reply.Answer.Calls {
						names = append(names, call.Name)
					}
				}
			}
			if got := strconv.Itoa(len(exchanges)); got != row["calls"] || strings.Join(names, ",") != row["tool_names"] {
				t.Errorf("got %s calls issuing %v, want %s issuing %s", got, names, row["calls"], row["tool_names"])
			}
			if bytes.Contains(saved(t, imported), []byte("COOKIE-CANARY")) {
				t.Error("a cookie is on the tape")
			}
			if row["format"] != "httprr" {
				windows := load(t, "\ufeff"+strings.ReplaceAll(row["content"], "\n", "\r\n"))
				if diff := cmp.Diff(imported, windows); diff != "" {
					t.Errorf("with a BOM and CRLF:\n%s", diff)
				}
			}
		})
	}
}
