package tape_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	. "github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func TestBadTapesNameThePlaceAndTheRemedy(t *testing.T) {
	const head = Magic + `,"version":1}` + "\n"
	const call = head + `{"n":1,"kind":"request","request":{}}` + "\n"
	const answered = `"kind":"reply","call":1,"reply":{}}` + "\n"
	long := head + `{"n":1,"kind":"request","request":{"body":{"text":"` + strings.Repeat("x", MinBase) + `"}}}` + "\n"
	continued := func(parts string) string {
		return long + `{"n":2,"kind":"request","request":{"body":{"base":1,"parts":[` + parts + `]}}}`
	}
	for _, c := range [][2]string{
		{"", "x.tape:1: the file is empty"},
		{`{"log":{"entries":[]}}`, "use mishap import"},
		{"---\ninteractions:\n", "use mishap import"},
		{"\xff\xfe{\x00", "save it as UTF-8"},
		{"\x1f\x8b\x08", "gunzip"},
		{"{\n  \"format\": \"mishap-tape\",\n", "formatters"},
		{`{"n":1,"kind":"close"}`, "lacks its header"},
		{Magic + `,"version":3,"novel":1}`, "version 3, and this mishap reads up to 2; upgrade"},
		{Magic + `}`, "its version"},
		{Magic + `,"version":1,"rules":{"redact":["("]}}`, "x.tape:1: in the header, redact:"},
		{head + "\n<<<<<<< HEAD\n", "x.tape:3: the JSON breaks at column 1"},
		{head + `{"n":2,"kind":"close"}`, "x.tape:2: event 2 stands where event 1 belongs"},
		{head + `{"n":1,"kind":"exit"}`, `event 1 (exit) lacks its "exit"`},
		{head + `{"n":1,"kind":"rest"}`, "no known kind"},
		{head + `{"n":1,"kind":"heal","tsak":"a"}`, `the field "tsak" is unknown`},
		{head + `{"n":1,"t":"1s","kind":"heal"}`, "a number of seconds"},
		{head + `{"n":1,"t":-1,"kind":"heal"}`, "negative"},
		{head + `{"n":1,"kind":"request","request":{"class":"Write"}}`, `unknown class "Write"`},
		{head + `{"n":1,` + answered, "which is no request"},
		{call + `{"n":2,` + answered + `{"n":3,` + answered, "x.tape:4: event 3 is a second reply"},
		{call + `{"n":2,"kind":"reply","call":1,"reply":{"status":7}}`, "status 7"},
		{head + `{"n":1,"kind":"close"}` + "\n" + `{"n":2,"kind":"heal"}`, "follows the close"},
		{call + `{"n":2,"kind":"request","request":{"body":{"base":1}}}`, "no recent request"},
		{continued(`{"copy":[0,513]}`), "does not have"},
		{continued(`{"copy":[0,9]},{"copy":[0,9]}`), "does not have"},
		{continued(`{"json":[1],"indent":"          "}`), "indentation"},
	} {
		_, err := decode([]byte(c[0]))
		WantError(t, err, c[1])
	}
}

func TestCreateIsPrivateAndReadableAsItGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new földer", "a.tape")
	want := sample()
	w, err := Create(path, &want.Header)
	Check(t, err)
	for i := range want.Events {
		Check(t, w.Append(&want.Events[i]))
		got, err := ReadFile(path)
		Check(t, err)
		if len(got.Events) != i+1 {
			t.Fatalf("%d events are on disk after %d", len(got.Events), i+1)
		}
	}
	Check(t, w.Close())
	info, err := os.Stat(path)
	Check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
}

func TestFailedWriteKeepsTheEarlierTape(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.tape")
	Check(t, WriteFile(path, &sample().Tape))
	WantError(t, WriteFile(path, &Tape{Events: []event.Event{{N: 1, Kind: event.KindReply}}}),
		"a.tape: event 1 (reply) lacks")
	data, err := os.ReadFile(path)
	Check(t, err)
	wantTape(t, sample(), data)
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

type smallDisk struct {
	bytes.Buffer
	writes, room int
}

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.writes++; d.writes > d.room {
		return 0, errors.New("no space left")
	}
	return d.Buffer.Write(p)
}

func TestWriterStopsAtItsFirstError(t *testing.T) {
	disk := &smallDisk{room: 1}
	w, err := NewWriter(disk, &Header{})
	Check(t, err)
	WantError(t, w.Append(&event.Event{N: 1, Kind: event.KindHeal}), "no space")
	disk.room = 9
	WantError(t, w.Append(&event.Event{N: 2, Kind: event.KindClose}), "no space")
	WantError(t, w.Close(), "no space")
}

func TestBufferedWriterWritesOnClose(t *testing.T) {
	disk, want := &smallDisk{room: 2}, sample()
	w, err := NewWriter(disk, &want.Header)
	Check(t, err)
	w.Buffer()
	for i := range want.Events {
		Check(t, w.Append(&want.Events[i]))
	}
	Check(t, w.Close())
	wantTape(t, want, disk.Bytes())
}

func TestCoalescingWriterHoldsARushOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const events = 100
		disk, want := &smallDisk{room: 1 + PromptWrites + 1}, new(Builder)
		w, err := NewWriter(disk, &want.Header)
		Check(t, err)
		w.Coalesce()
		for n := 1; n <= events; n++ {
			want.Events = append(want.Events, event.Event{N: n, Kind: event.KindHeal})
			Check(t, w.Append(&want.Events[n-1]))
			if n == PromptWrites {
				wantTape(t, want, disk.Bytes())
			}
		}
		time.Sleep(CoalescePeriod)
		synctest.Wait()
		wantTape(t, want, disk.Bytes())
	})
}

func TestParseReport(t *testing.T) {
	want := &event.Report{Name: "approval", For: 1500 * time.Millisecond, Arguments: `{"order":"A100"}`}
	for _, posted := range []string{
		`{"task":"a","name":"approval","for":1.5,"arguments":{"order":"A100"}}`,
		scan.ByteOrderMark + `{"Task":"a","Name":"approval","for":1.5,"arguments":"{\"order\":\"A100\"}"}` + "\r\n",
	} {
		task, got, err := ParseReport([]byte(posted))
		Check(t, err)
		if diff := cmp.Diff(want, got); diff != "" || task != "a" {
			t.Errorf("task %q, %s", task, diff)
		}
	}
	for posted, want := range map[string]string{
		`{}`: "needs a name", `[]`: "not a JSON object", `{"name":"a","stat":"b"}`: `"stat" is unknown`,
		`{"name":"a","for":"30s"}`: "number of seconds", `{"name":"a","for":-1}`: "negative", `{"name":`: "JSON breaks",
	} {
		_, _, err := ParseReport([]byte(posted))
		WantError(t, err, want)
	}
}

func TestAKeyOfAJSONFileStandsForThoseBelowIt(t *testing.T) {
	rules := Rules{Effects: []string{"db.json:shop"}, Bookkeeping: []string{"db.json:shop.notes"}}
	for name, want := range map[string]bool{"db.json:shop.refunds": true, "db.json:shop.notes.new": false, "db.json:shopping": false} {
		if got, _ := rules.Table(name); got != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestValidateRules(t *testing.T) {
	Check(t, sample().Header.Rules.Validate())
	writes := Rules{Tools: []Tool{{Name: "UPDATE wallets"}, {Name: "DELETE holds"}, {Name: "WRITE outbox/*.json"}}}
	Check(t, writes.Validate())
	for want, rules := range map[string]Rules{
		"listed twice":          {Tools: []Tool{{Name: "a"}, {Name: "a"}}},
		"needs a name":          {Tools: []Tool{{}}},
		`unknown class "reed"`:  {Tools: []Tool{{Name: "a", Class: "reed"}}},
		"a method and a path":   {Tools: []Tool{{Name: "/refunds"}}},
		"write * for a segment": {Tools: []Tool{{Name: "GET /orders/{id}"}}},
		"itself":                {Tools: []Tool{{Name: "a", Undoes: "a"}}},
		"negative":              {Limits: Limits{Steps: -1}},
		"success: ":             {Success: Success{Pattern: "("}},
		"matches the empty":     {Redact: []string{`\d*`}},
		"ignore: patterns: ":    {Ignore: Ignore{Patterns: []string{"["}}},
	} {
		WantError(t, rules.Validate(), want)
	}
}
