package config

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const sample = "testdata/version-1.yaml"

func TestVersion1Opens(t *testing.T) {
	f, err := Load(sample)
	if err != nil {
		t.Fatal(err)
	}
	undo := tape.Tool{Name: "DELETE /refunds/*", Undoes: "POST /refunds", Answer: &tape.Canned{Status: 200, Body: []byte("{}")}}
	got := []any{f.Command, f.Tapes[0].Tape, f.Env["STATE"], f.Wall, f.Tools[3], f.Limits.Concurrency["mail"], f.Accept[0].Subject}
	want := []any{Command{"node", "agent.mjs"}, "cancel.tape", "{run_dir}/state", 2 * time.Minute, undo, 4, "POST /emails"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	text, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	good, _ := os.ReadFile(sample)
	for text, valid := range map[string]bool{string(good): true, "limits: {step: 3}": false, "parallel: many": false} {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, parseErr := Parse(Name, []byte(text))
		if schemaErr := schema.Validate(value); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%.30q: the schema says %v, the parser %v", text, schemaErr, parseErr)
		}
	}
}

func TestOnlyALineThatNeedsAShellGetsOne(t *testing.T) {
	for line, want := range map[string]Command{
		"node  agent.mjs --db={run_dir}/db": {"node", "agent.mjs", "--db={run_dir}/db"},
		`node "my agent.mjs"`:               {"sh", "-c", `node "my agent.mjs"`},
		"DEBUG=1 node agent.mjs":            {"sh", "-c", "DEBUG=1 node agent.mjs"},
		"[node, my agent.mjs]":              {"node", "my agent.mjs"},
	} {
		if f, err := Parse(Name, []byte("command: "+line)); err != nil || !slices.Equal(f.Command, want) {
			t.Errorf("%s: got %q, %v", line, f.Command, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"comand: x": `mishap.yaml:1: unknown key "comand" (did you mean command?)`,
		"tools:\n- name: POST /a\n- name: POST /b\n  class: rite":   `mishap.yaml:3: `,
		"tape: a\nallow: [freez]":                                   "mishap.yaml:2: allow: \"freez\" is not one of",
		"tape: a\nallow: [container-restart]":                       "mishap.yaml:2: allow: container-restart needs a container",
		"tape: a\nredact: ['(']":                                    "mishap.yaml:2: redact:",
		"accept:\n- {invariant: effect-once}":                       "mishap.yaml:2: reason: say why",
		"accept:\n- {invariant: effect-one, reason: x}":             "did you mean effect-once?",
		"accept:\n- {reason: everything}":                           "name either an invariant",
		"accept:\n- {code: unseen-efect, reason: x}":                "did you mean unseen-effect?",
		"accept:\n- {code: effect-once, reason: x}":                 "invariant: effect-once",
		"accept:\n- {code: tape-cut, cause: kill, reason: x}":       "has no cause",
		"accept:\n- {code: tape-cut, invariant: fenced, reason: x}": "no code of fenced",
		"tapes:\n- {command: x}":                                    "say which tape",
		"version: 2":                                                "upgrade it",
	} {
		if _, err := Parse(Name, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAFirstFileReadsBack(t *testing.T) {
	path, command := filepath.Join(t.TempDir(), Name), []string{"python3", "my agent: #1.py", "yes"}
	write := &event.Request{Peer: event.Tool, Class: event.Write, Name: "POST /orders/*/refund"}
	recording := &tape.Tape{Events: []event.Event{{N: 1, Kind: event.KindRequest, Request: write}, {N: 2, Kind: event.KindRequest, Request: write}}}
	if err := Create(path, Recording{Tape: "agent.tape", Command: command}, nil, recording); err != nil {
		t.Fatal(err)
	}
	f, err := Load(path)
	if want := []tape.Tool{{Name: write.Name, Class: event.Write}}; err != nil || !slices.Equal(f.Command, command) || !cmp.Equal(f.Tools, want) {
		t.Errorf("got %+v, %v", f, err)
	}
	if Create(path, Recording{Tape: "other.tape", Command: command}, nil, recording) == nil {
		t.Error("an existing file was replaced")
	}
}

func FuzzParse(f *testing.F) {
	text, _ := os.ReadFile(sample)
	f.Add(text)
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Parse(Name, data); err == nil && file.Validate() != nil {
			t.Errorf("rules that are not valid got through: %v", file.Validate())
		}
	})
}
