package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestUpdateChangesOnlyWhatTheRecordingOutdates(t *testing.T) {
	recording := new(tape.Tape)
	for _, path := range []string{"/refunds", "/emails"} {
		recording.Events = append(recording.Events, event.Event{N: len(recording.Events) + 1, Kind: event.KindRequest, Request: &event.Request{
			Peer: event.Tool, Name: "POST " + path, Class: event.Write, Method: "POST", URL: "https://shop" + path,
		}})
	}
	const tools = "tools:\n  - {name: POST /refunds, class: write}\n  - {name: POST /emails, class: write}\n"
	for name, c := range map[string][2]string{
		"comments and the user's rules stay": {
			"# top\ncommand: [old] # why\ntape: a.tape\n\n# tools\ntools:\n  # sure\n  - {name: POST /refunds, class: idempotent}\n" +
				"  - {name: GET /gone, class: read}\n\n# end\nwall:   9s\n",
			"# top\ncommand: [new] # why\ntape: a.tape\n\n# tools\ntools:\n  # sure\n  - {name: POST /refunds, class: idempotent}\n" +
				"  - {name: POST /emails, class: write}\n\n# end\nwall:   9s\n",
		},
		"missing keys": {"wall: 9s\n# end", "wall: 9s\n# end\ncommand: [new]\ntape: a.tape\n" + tools},
		"in step":      {"command: new\ntape: ./a.tape\n" + tools, "command: new\ntape: ./a.tape\n" + tools},
		"other tapes keep their command": {
			"command:\n  - old\ntape: a.tape\ntapes:\n  - {tape: b.tape}\n" + tools,
			"command: [new]\ntape: a.tape\ntapes:\n  - {tape: b.tape, command: [old]}\n" + tools,
		},
		"a further tape": {
			"command: old\ntape: b.tape\ntapes:\n  - {tape: a.tape}\n" + tools,
			"command: old\ntape: b.tape\ntapes:\n  - {tape: a.tape, command: [new]}\n" + tools,
		},
	} {
		for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }} {
			path := filepath.Join(t.TempDir(), Name)
			if err := os.WriteFile(path, []byte(saved(c[0])), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Update(path, Recording{Tape: "a.tape", Command: []string{"new"}}, nil, recording); err != nil {
				t.Fatal(name, err)
			}
			got, _ := os.ReadFile(path)
			if diff := cmp.Diff(saved(c[1]), string(got)); diff != "" {
				t.Error(name, diff)
			}
		}
	}
}

func TestEachTapeKeepsItsSubmitLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), Name)
	text := "command: work\nsubmit: old\ntape: a.tape\ntapes:\n  - {tape: b.tape}\n  - {tape: c.tape}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"a.tape": `add '{"order": "A100"}' # now`, "b.tape": "old", "c.tape": "add C300"}
	for _, name := range []string{"a.tape", "c.tape"} {
		made := Recording{Tape: name, Command: []string{"work"}, Submit: want[name]}
		if _, err := Update(path, made, nil, new(tape.Tape)); err != nil {
			t.Fatal(err)
		}
	}
	f, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, line := range want {
		if got := f.SubmitFor(name); got != line {
			t.Errorf("%s is submitted by %q, want %q", name, got, line)
		}
	}
}
