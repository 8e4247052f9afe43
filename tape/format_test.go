package tape_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	. "github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
	"github.com/mishap-dev/mishap/tape/match"
)

var update = flag.Bool("update", false, "write the sample of the current format version")

func sample() *Builder {
	t := &Builder{Tape: Tape{Header: Header{
		Source: Played, Case: "refund", Scenario: json.RawMessage(`{"id":"S012"}`),
		Services: []Service{{"SHOP_URL", "https://shop"}},
		Rules:    Rules{Limits: Limits{Time: 90 * time.Second}, Tools: []Tool{{Name: "POST /refunds", KeyField: "key"}}},
		Recording: new(Builder).Call("", Post(`{"order": "A100"}`),
			Reply(201, "{\n  \"ids\": [\n    1\n  ],\n  \"notes\": []\n}\n")).Events,
	}}}
	t.Add(event.Event{Kind: event.KindTask, Task: "a", Job: &event.Job{Planned: true}})
	t.Add(event.Event{Kind: event.KindStart, Start: 1, Launch: &event.Launch{Cause: event.First}})
	streamed := Reply(200, ChatDelta("Hi"), "data: [DONE]\n\n")
	streamed.Chunks[1].After = 1500 * time.Microsecond
	t.Call("a", Request("POST "+ChatURL, Conversation("Be brief.", "a", 1), "Accept", "a", "Accept", "b", "Host", "c"),
		streamed)
	t.Call("a", Request("POST "+ChatURL, Conversation("Be brief.", "a", 2)), Reply(200, ChatAnswer))
	t.Call("a", Request("PUT https://shop/logo", "\x89PNG\x00"), Reply(429, "slow down"))
	t.Add(event.Event{Kind: event.KindFault, Call: 7, Fault: &event.Fault{Name: "late-commit"}})
	t.Add(event.Event{Kind: event.KindUpstream, Call: 7, Outcome: &event.Outcome{Effect: event.Applied}})
	t.Add(event.Event{Kind: event.KindReport, Report: &event.Report{Name: event.Lease, For: 30 * time.Second}})
	t.Add(event.Event{Kind: event.KindExit, Start: 1, Exit: &event.Exit{Stdout: "Done.\n"}})
	t.Add(event.Event{Kind: event.KindClose})
	return t
}

func wantTape(t Failer, want *Builder, data []byte) {
	t.Helper()
	got, err := decode(data)
	Check(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Comparer(func(a, b event.Chunk) bool {
		return a.After == b.After && bytes.Equal(a.Data, b.Data)
	}), cmp.Transformer("", func(r *event.Request) any { return fmt.Sprintf("%+v", spelt(r)) })); diff != "" {
		t.Fatal(diff)
	}
}

// spelt flattens a request, since go-cmp is slow on long byte slices.
func spelt(r *event.Request) string {
	if r == nil {
		return ""
	}
	bare := *r
	bare.Body = nil
	text, _ := json.Marshal(bare)
	return strings.Replace(string(text), `,"header":{}`, "", 1) + string(r.Body)
}

func TestStoredVersion1Opens(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.tape")
	Check(t, err)
	wantTape(t, sample(), stored)
}

func TestTheCurrentVersionIsWrittenAsStored(t *testing.T) {
	path := fmt.Sprintf("testdata/version%d.tape", FormatVersion)
	if *update {
		Check(t, WriteFile(path, &sample().Tape))
	}
	stored, err := os.ReadFile(path)
	Check(t, err)
	wantTape(t, sample(), stored)
	if diff := cmp.Diff(string(stored), string(encode(t, sample()))); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(encode(t, sample()))
	for _, saved := range []string{
		scan.ByteOrderMark + clean,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		"\n" + strings.ReplaceAll(clean, "\n", " \n\n"),
		strings.TrimSuffix(clean, "\n"),
		clean + "\x00\x00\x00",
	} {
		wantTape(t, sample(), []byte(saved))
	}
}

func TestEveryPrefixOpensUpToItsLastWholeEvent(t *testing.T) {
	whole := encode(t, sample())
	for n := 1; n < len(whole); n++ {
		got, err := decode(whole[:n])
		Check(t, err)
		if want := max(0, bytes.Count(whole[:n+1], []byte("\n"))-3); len(got.Events) != want {
			t.Fatalf("%d bytes gave %d events, want %d", n, len(got.Events), want)
		}
	}
}

func anyBody() *rapid.Generator[[]byte] {
	fragments := rapid.SampledFrom([]string{
		`{"a":1}`, `{"a": [1, 2.50], "a": "\u00e9\ud800"}`, "{\n\t\"a\": {}\n}", "{\n  \"a\":1\n}", "{\r\n}", "[", "]",
		",", `"`, "null",
		"data: ", "\n", "é", "\xff", "\xc3", " ", strings.Repeat("history é ", 70), strings.Repeat(`{"b":"è"},`, 60),
	})
	return rapid.OneOf(rapid.SliceOf(rapid.Byte()),
		rapid.Map(rapid.SliceOfN(fragments, 0, 9), func(parts []string) []byte {
			return []byte(strings.Join(parts, ""))
		}))
}

func TestRoundTripIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tape, body := new(Builder), []byte(strings.Repeat("système ", 80))
		for range rapid.IntRange(1, 12).Draw(t, "calls") {
			at := rapid.IntRange(0, len(body)).Draw(t, "at")
			until := rapid.IntRange(at, len(body)).Draw(t, "until")
			body = bytes.Join([][]byte{body[:at], body[until:]}, anyBody().Draw(t, "change"))
			task := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "task")
			n := tape.Add(event.Event{
				Kind: event.KindRequest, Task: task, Request: &event.Request{Peer: event.Model, Body: body},
			})
			r := &event.Reply{Wait: time.Duration(rapid.Int64().Draw(t, "wait"))}
			for _, data := range rapid.SliceOfN(anyBody(), 0, 4).Draw(t, "chunks") {
				r.Chunks = append(r.Chunks, event.Chunk{After: time.Duration(rapid.Int64Min(0).Draw(t, "after")), Data: data})
			}
			tape.Add(event.Event{Kind: event.KindReply, Call: n, Reply: r})
		}
		wantTape(t, tape, encode(t, tape))
	})
}

func TestHistoryIsStoredOnce(t *testing.T) {
	for name, shape := range map[string]struct {
		tasks, turns int
		oneTask      bool
		system       func(turn int) string
	}{
		"one long conversation":         {1, 100, false, func(int) string { return "Help." }},
		"hundreds of interleaved tasks": {200, 10, false, func(int) string { return "Help." }},
		"conversations of one task":     {20, 20, true, func(int) string { return "Help." }},
		"a clock in the system prompt":  {1, 100, false, func(turn int) string { return fmt.Sprint("It is ", turn*997) }},
	} {
		t.Run(name, func(t *testing.T) {
			tape, final := new(Builder), 0
			for turn := 1; turn <= shape.turns; turn++ {
				final = 0
				for i := range shape.tasks {
					task := fmt.Sprint(i)
					q := &event.Request{Peer: event.Model, Body: []byte(Conversation(shape.system(turn), task, turn))}
					if final += len(q.Body); shape.oneTask {
						task = ""
					}
					tape.Add(event.Event{Kind: event.KindRequest, Task: task, Request: q})
				}
			}
			data := encode(t, tape)
			if limit := final + 350*len(tape.Events); len(data) > limit {
				t.Errorf("the tape has %d bytes, want at most %d", len(data), limit)
			}
			wantTape(t, tape, data)
		})
	}
}

func TestDeepJSONIsKeptAsText(t *testing.T) {
	deep := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	tape := new(Builder)
	tape.Add(event.Event{Kind: event.KindRequest, Request: Post(deep)})
	wantTape(t, tape, encode(t, tape))
}

func FuzzReader(f *testing.F) {
	f.Add(encode(f, sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		tape, err := decode(data)
		if err != nil {
			return
		}
		again, err := decode(encode(t, tape))
		Check(t, err)
		for _, d := range match.Diff(&tape.Tape, &again.Tape) {
			if d.Request != nil || d.A != d.B {
				t.Fatalf("written again, the tape differs: %+v", d)
			}
		}
	})
}

func FuzzBodies(f *testing.F) {
	f.Add([]byte(Conversation("a", "b", 1)), []byte("{\n  \"a\": [\n    1\n  ]\n}\n"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		tape := new(Builder)
		for _, body := range [][]byte{a, b, bytes.Join([][]byte{a, a}, b), bytes.Join([][]byte{b, b, b}, a)} {
			tape.Add(event.Event{Kind: event.KindRequest, Request: &event.Request{Peer: event.Model, Body: body}})
		}
		wantTape(t, tape, encode(t, tape))
	})
}

func TestVersion1GetsTheFactsThatItLeftUnsaid(t *testing.T) {
	type facts struct{ virtual, observed bool }
	for header, want := range map[string]facts{
		`"version":1`:                                {},
		`"version":1,"reference":{}`:                 {virtual: true, observed: true},
		`"version":1,"reference":{"store":"sqlite"}`: {observed: true},
		`"version":2,"reference":{}`:                 {},
	} {
		got, err := decode([]byte(`{"format":"mishap-tape",` + header + `,"source":"run"}` + "\n"))
		Check(t, err)
		if got := (facts{got.Header.VirtualClock, got.Header.EffectsObserved}); got != want {
			t.Errorf("%s: got %+v, want %+v", header, got, want)
		}
	}
}

func TestVersion1FaultsGetWhatTheJudgeNeeds(t *testing.T) {
	for name, want := range map[string]event.Aftermath{"freeze": event.ProcessFrozen,
		"mcp-exit": event.PeerDead, "hang": ""} {
		got, err := decode([]byte(Magic + `,"version":1,"source":"run"}` + "\n" +
			`{"n":1,"t":0,"kind":"fault","fault":{"name":"` + name + `"}}` + "\n"))
		Check(t, err)
		if leaves := got.Events[0].Fault.Leaves; leaves != want {
			t.Errorf("%s leaves %q", name, leaves)
		}
	}
}
