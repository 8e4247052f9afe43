package yamlfile

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type sample struct {
	Name   string            `json:"name"`
	Wait   time.Duration     `json:"max_wait,omitzero"`
	Count  int               `json:"count,omitzero"`
	On     bool              `json:"on,omitzero"`
	Items  []item            `json:"items,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
	Body   json.RawMessage   `json:"body,omitzero"`
}

type item struct {
	Kind string `json:"kind"`
	Size int    `json:"size,omitzero"`
}

const clean = "name: a\nmax_wait: 30s\non: true\nitems:\n  - {kind: x, size: 2}\nlabels: {Key: \"1\"}\nbody: {id: 7}\n"

var cleanValue = sample{
	Name: "a", Wait: 30 * time.Second, On: true, Items: []item{{"x", 2}}, Labels: map[string]string{"Key": "1"},
	Body: []byte(`{"id":7}`),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	swap := func(from, to string) string { return strings.ReplaceAll(clean, from, to) }
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            swap("\n", "\r\n"),
		"a BOM":           "\ufeff" + clean,
		"blank lines":     "\n---\n" + swap("\n", "\n\n") + "---\n",
		"capitals":        strings.NewReplacer("name", "Name", "max_wait", "MAX-WAIT", "true", "Yes").Replace(clean),
		"bare seconds":    swap("30s", "30"),
		"a spaced unit":   swap("30s", "30 s"),
		"a spelled unit":  swap("30s", "0.5 Minutes"),
		"a list of one":   swap("  - {", "  {"),
		"a tab for space": swap("name: a", "name:\ta"),
		"a merge":         swap("{kind: x, size: 2}", "{<<: {kind: y, size: 2}, kind: x}"),
	} {
		var got sample
		if err := Decode("f.yaml", []byte(text), &got, nil); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(cleanValue, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	laughs := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'j'; c++ {
		laughs += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"name: a\nmax_wiat: 1s":           `f.yaml:2: unknown key "max_wiat" (did you mean max_wait?)`,
		"items:\n- kind: x\n  sise: 2":    `f.yaml:3: unknown key "sise" (did you mean size?)`,
		"name: a\nName: b":                "f.yaml:2: Name is already given on line 1",
		"name: a\nmax_wait: soon":         `f.yaml:2: max_wait: "soon" is not a duration`,
		"max_wait: -1":                    "is not a duration",
		"max_wait: NaN":                   "is not a duration",
		"count: 1.5":                      "is not a whole number",
		"count: -1":                       "is not a whole number",
		"name: {run_dir}":                 "name takes a single value; quote it",
		"items:\n\t- kind: x":             "f.yaml:2: this line is indented with a tab",
		"name: a\nitems: [\n":             "this is not valid YAML",
		"name:a":                          "with a space after each colon",
		"items:\n-\n":                     "f.yaml:2: items has an empty entry",
		"name: a\n---\nname: b":           "f.yaml:2: a second document",
		"# nothing":                       "the file is empty",
		"items:\n- size: 1\n  kind: wrng": "f.yaml:3: kind: no such kind (did you mean wrong?)",
		laughs:                            "with its aliases expanded",
		"body: &a [*a]":                   "with its aliases expanded",
		strings.Repeat("#", maxBytes+1):   "over the limit of 4 MB",
	} {
		err := Decode("f.yaml", []byte(text), new(sample), func(value any) *Invalid {
			if i, ok := value.(*item); ok && i.Kind != "x" {
				return &Invalid{"kind", "no such kind", i.Kind, []string{"right", "wrong"}}
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	value := cleanValue
	value.Name, value.Items = "no: #1", []item{{"504", 0}, {"yes", 1}}
	for _, encode := range []func(any) ([]byte, error){Encode, JSON} {
		text, err := encode(value)
		var got sample
		if err := errors.Join(err, Decode("f.yaml", text, &got, nil)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(value, got); diff != "" {
			t.Errorf("%s\n%s", text, diff)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("items: &a {<<: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		err := Decode("f.yaml", data, new(sample), nil)
		if _, placed := errors.AsType[*Error](err); err != nil && !placed {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
