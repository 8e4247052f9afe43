package reports

import (
	"encoding/json"
	"encoding/xml"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/match"
)

// assertInert fails if text could act on a terminal or on a CI runner reading the log.
func assertInert(t *testing.T, where, text string) {
	t.Helper()
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r\u009b\u202e\uffff") ||
		strings.Contains(text, "##[") {
		t.Errorf("%s holds something that acts: %q", where, text)
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("%s holds a workflow command: %q", where, line)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	r := sample(t, hostile)
	r.Doubts[0].Remedy, r.Doubts[0].Tape = hostile, hostile
	must(t, Save("mishap-out", r))
	assertInert(t, "the terminal", terminalText(r))

	recording, err := tape.ReadFile(r.Violations[0].Tape)
	must(t, err)
	var out strings.Builder
	NewTerminal(&out).Found(&r.Violations[0])
	must(t, Show(&out, recording, ShowOptions{}))
	must(t, Show(&out, recording, ShowOptions{Full: true}))
	must(t, WriteDiff(&out, []match.Difference{
		{Change: match.Changed, Name: hostile, Reply: &match.Mismatch{Where: hostile, Diff: hostile, Rule: hostile}},
	}))
	assertInert(t, "show or diff", out.String())

	out.Reset()
	must(t, WriteJSON(&out, r))
	assertInert(t, "the JSON", out.String())
	var decoded Result
	must(t, json.Unmarshal([]byte(out.String()), &decoded))
	if decoded.Target != r.Target {
		t.Errorf("the JSON changed a value to %q", decoded.Target)
	}

	out.Reset()
	must(t, WriteAnnotations(&out, r))
	if lines := strings.Split(strings.TrimSpace(out.String()), "\n"); len(lines) != 4 ||
		!strings.Contains(lines[0], "'%250A") {
		t.Errorf("want one escaped line for each of 4 annotations:\n%s", out.String())
	}

	var suites junitSuites
	must(t, xml.Unmarshal([]byte(read(t, "mishap-out/junit.xml")), &suites))
	if suite := suites.Suite; suite.Failures != 1 || suite.Errors != 2 || suite.Tests != len(suite.Cases) {
		t.Errorf("got %+v", suite)
	}

	markdown := read(t, "mishap-out/summary.md")
	assertInert(t, "the Markdown", markdown)
	if prose := outsideCode(markdown); strings.ContainsAny(prose, "<[@") {
		t.Errorf("markup outside code:\n%s", prose)
	}
}

// outsideCode drops what lies between equal runs of backticks.
func outsideCode(markdown string) string {
	var prose strings.Builder
	open := 0
	for markdown != "" {
		rest := strings.TrimLeft(markdown, "`")
		switch ticks := len(markdown) - len(rest); {
		case ticks == 0:
			if rest = markdown[1:]; open == 0 {
				prose.WriteByte(markdown[0])
			}
		case open == 0:
			open = ticks
		case ticks == open:
			open = 0
		}
		markdown = rest
	}
	return prose.String()
}

func TestShellLineSurvivesAShell(t *testing.T) {
	args := []string{
		"", "plain", "a b", "it's", `"$HOME"`, "*", "~", "{a,b}", "#", "!", "é", `\`, "a=b", "\x01" + "7", "\xff",
		strings.ReplaceAll(hostile, "\x00", ""),
	}
	line := ShellLine(append([]string{"printf", `%s\0`}, args...)...)
	if strings.ContainsAny(line, "\n\r\x1b\u202e") {
		t.Errorf("the line acts on a terminal: %q", line)
	}
	out, err := exec.CommandContext(t.Context(), "bash", "-c", line).Output()
	must(t, err)
	if diff := cmp.Diff(append(args, ""), strings.Split(string(out), "\x00")); diff != "" {
		t.Error(diff)
	}
	if got := ShellLine("mishap", "replay", "mishap-out/S012.tape", "--wall=2s", "--",
		"node"); got != "mishap replay mishap-out/S012.tape --wall=2s -- node" {
		t.Errorf("needless quotes: %s", got)
	}
}
