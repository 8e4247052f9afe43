package scenarios

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

var anySource = cmpopts.IgnoreTypes(new(yamlfile.Source))

func TestVersion1Opens(t *testing.T) {
	got, err := scenarioCatalog.readFile("testdata/version-1.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	want := &Scenario{Version: 1, ID: "S500", Title: "every key of version 1", Case: "refund",
		Model: event.GivesUp, Faults: []fault.Rule{
			{
				Fault: "rate-limit", On: fault.OnWrite, Tool: "POST /refunds", Resource: "shop", Tenant: "acme",
				Nth: 2, Every: 3, Times: 4,
				Params: fault.Params{How: "date", Wait: 7 * time.Second},
			},
			{
				Fault: "outage", Step: "model 2", Then: true, For: 30 * time.Second, Times: fault.Forever,
				Params: fault.Params{Status: 502},
			},
			{Fault: "freeze", Params: fault.Params{When: fault.After, Delay: time.Minute}},
			{Fault: "huge-result", Params: fault.Params{Size: 1024}},
			{Fault: "done-early", Params: fault.Params{Text: "Finished."}},
		}}
	if diff := cmp.Diff(want, got, anySource); diff != "" {
		t.Error(diff)
	}
}

func TestBuiltinScenariosUseEveryFault(t *testing.T) {
	used := map[string]bool{}
	for _, s := range Builtin() {
		if _, err := builtinFiles.Open("builtin/" + s.ID + ".yaml"); err != nil || s.Title == "" {
			t.Errorf("%s needs a title, and a file of its own name", s.ID)
		}
		if n, ok := scenarioCatalog.number(s.ID); !ok || n >= firstUserNumber {
			t.Errorf("%s is among users' numbers", s.ID)
		}
		for _, name := range s.Names() {
			used[name] = true
		}
	}
	for _, f := range fault.All() {
		if !used[f.Name] {
			t.Errorf("no scenario has the fault %s", f.Name)
		}
	}
}

func TestBadScenarios(t *testing.T) {
	for text, want := range map[string]string{
		"id: S500\nfaults:\n- fault: lose-replay":          `s.yaml:3: fault: there is no fault "lose-replay"`,
		"id: S500\nfaults:\n- fault: hang\n  on: ledger":   `s.yaml:4: on: "ledger" does not go with hang`,
		"id: S500\nfaults:\n- {fault: hang, times: 0}":     "s.yaml:3: times: write a number from 1 up, or forever",
		"id: S500\nfaults:\n- {fault: hang, then: true}":   "s.yaml:2: faults: the first fault has no other",
		"id: S500\ntitle: none":                            "faults: list the faults",
		"id: ../S500\nfaults: []":                          "s.yaml:1: id: give the scenario a number",
		"id: S500\nfaults: []\nmodel: shrugs":              "s.yaml:3: model: use retries or gives-up",
		"version: 2\nid: S500\nfaults: []":                 "s.yaml:1: version: this mishap reads up to version 1",
		"version: 2\nid: S500\nfaults: []\nnewer_key: yes": "upgrade",
		"~": "the file holds no scenario",
	} {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAUsersFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "сценарии and more")
	for range 2 {
		if _, err := Save(dir, &Scenario{Title: "mine", Faults: []fault.Rule{{Fault: "kill"}}}); err != nil {
			t.Fatal(err)
		}
	}
	own, err := ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	picked, err := Select(append(Builtin(), own...), []string{"s501", "12", "S012", filepath.Join(dir, "S500.yaml")})
	if err != nil || len(picked) != 3 || picked[0].ID != "S501" || picked[1].ID != "S012" || picked[2].ID != "S500" {
		t.Errorf("got %v, %v", picked, err)
	}
	for id, want := range map[string]string{"S500": "is already the id of", "S300": "is kept for mishap's own"} {
		if err := os.WriteFile(filepath.Join(dir, "other.YML"), []byte("faults: []\nid: "+id), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", id, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	sample, _ := os.ReadFile("testdata/version-1.yaml")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse("s.yaml", data)
		if err != nil {
			return
		}
		text, err := yamlfile.JSON(s)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Parse("header", text); err != nil || !slices.Equal(s.Faults, again.Faults) {
			t.Errorf("%s does not read back: %v", text, err)
		}
	})
}
