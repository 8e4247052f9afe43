package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/mishap-dev/mishap/reports/result"
)

// The files of a saved result.
const (
	resultFile   = "result.json"
	htmlFile     = "report.html"
	junitFile    = "junit.xml"
	markdownFile = "summary.md"
)

const (
	resultVersion = 1
	maxShards     = 100_000
)

// stored is the form of result.json: the contract's value, and what a merge needs.
type stored struct {
	Version int `json:"version"`
	*Result
	Accept []Accept `json:"accept"`
	// Tapes says where each tape is, seen from the result's folder, so that
	// the folder can move.
	Tapes map[string]string `json:"tapes"`
	Cells []result.Cell     `json:"cells"`
	Map   *result.Map       `json:"map"`
}

// WriteJSON writes the value that --json prints.
func WriteJSON(w io.Writer, r *Result) error { return writeJSON(w, r) }

// jsonOptions are those of encoding/json, except that an empty list is never null.
var jsonOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.FormatNilSliceAsNull(false))

func writeJSON(w io.Writer, value any) error {
	text, err := json.Marshal(value, jsonOptions, jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, escapeJSON(string(text))+"\n")
	return err
}

// Save writes a finished result's files into dir. result.json comes last, so a
// folder that has one is complete.
func Save(dir string, finished *Result) error {
	r := &report{Result: finished}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot save the result: %w", err)
	}
	r.Folder = dir
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{htmlFile, r.writeHTML},
		{junitFile, r.writeJUnit},
		{markdownFile, r.writeMarkdown},
		{resultFile, r.writeStored},
	} {
		if err := replaceFile(filepath.Join(dir, file.name), file.write); err != nil {
			return fmt.Errorf("cannot save %s: %w", file.name, err)
		}
	}
	return nil
}

func (r *report) writeStored(w io.Writer) error {
	folder, err := filepath.Abs(r.Folder)
	if err != nil {
		return err
	}
	tapes := map[string]string{}
	eachTape(r.Result, func(path, _ *string) {
		if absolute, err := filepath.Abs(*path); err == nil {
			tapes[*path], _ = filepath.Rel(folder, absolute) // cannot fail: both are absolute
		}
	})
	return writeJSON(w, stored{resultVersion, r.Result, r.Accept, tapes, r.Cells, &r.Map})
}

// eachTape visits each path to a tape, and the shell line that names it, if any.
func eachTape(r *Result, visit func(path, repro *string)) {
	ifSet := func(path, repro *string) {
		if *path != "" {
			visit(path, repro)
		}
	}
	inExamples := func(examples []result.Example) {
		for i := range examples {
			ifSet(&examples[i].Tape, new(string))
		}
	}
	for _, list := range [][]Finding{r.Violations, r.Flaky, r.Accepted} {
		for i := range list {
			ifSet(&list[i].Tape, &list[i].Repro)
			for j := range list[i].Also {
				ifSet(&list[i].Also[j].Tape, &list[i].Also[j].Repro)
			}
		}
	}
	for _, list := range [][]result.Doubt{r.Doubts, r.AcceptedDoubts} {
		for i := range list {
			ifSet(&list[i].Tape, new(string))
		}
	}
	for i := range r.Drills {
		ifSet(&r.Drills[i].Tape, new(string))
		inExamples(r.Drills[i].Examples)
	}
	for _, square := range r.Map.Squares {
		inExamples(square.Examples)
	}
}

func replaceFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	err := os.WriteFile(temporary, content.Bytes(), 0o600)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// Load reads the result saved in dir, which may also name its result.json.
// Paths to tapes, and the commands that hold them, follow the folder if it has moved.
func Load(dir string) (*Result, error) {
	path := filepath.Join(dir, resultFile)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		path, dir = dir, filepath.Dir(dir)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no %s: name the folder that a finished run, sweep, "+
			"explore or drill wrote, such as mishap-out", dir, resultFile)
	} else if err != nil {
		return nil, err
	}
	file, err := parseStored(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := file.Result
	r.Accept = file.Accept
	r.Cells = file.Cells
	if file.Map != nil {
		r.Map = *file.Map
	} else {
		r.Map = result.MapOf(r)
	}
	r.Folder = dir
	eachTape(r, func(path, repro *string) {
		moved := filepath.Join(dir, file.Tapes[*path])
		if info, err := os.Stat(moved); err == nil && info.Mode().IsRegular() {
			*repro = withTape(*repro, *path, moved)
			*path = moved
		}
	})
	return r, nil
}

func parseStored(data []byte) (*stored, error) {
	const remedy = "use the result.json that mishap saved, or run the job again"
	file := &stored{Result: &Result{}}
	err := jsonv1.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), file)
	switch shard := file.Shard; {
	case file.Version > resultVersion:
		return nil, fmt.Errorf("format version %d is newer than this mishap reads (%d): upgrade mishap", file.Version,
			resultVersion)
	case err != nil:
		return nil, fmt.Errorf("damaged (%w): %s", err, remedy)
	case file.Version < 1 || marks[file.Verdict] == "":
		return nil, errors.New("not a saved result: " + remedy)
	case shard.Index < 0 || shard.Index > shard.Of || shard.Of > maxShards:
		return nil, fmt.Errorf("there can be no shard %d/%d: %s", shard.Index, shard.Of, remedy)
	}
	return file, nil
}
