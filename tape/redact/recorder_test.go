package redact

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

const ticket = "s8Kd02mQx7Lp41Zv"

// recordLogin records a value that only the second call shows to be a secret.
func recordLogin(t *testing.T, path string) *Recorder {
	r := redactor(t)
	recorder, err := NewRecorder(path, tape.Header{Source: tape.Recorded}, r)
	Check(t, err)
	const customer = `{"name":"Jane Roe","to":"jane@mail.example","cc":"x\njane@mail.example","phone":"+49 30 901820","card":"4539148803436467"}`
	for _, e := range new(Builder).
		Call("", Request("POST https://shop/login", Canary), Reply(200, `{"ticket":"`+ticket+`"}`)).
		Call("", Request("GET https://shop/me", "", "Authorization", "Bearer "+ticket), Reply(200, customer)).Events {
		r.Event(&e)
		recorder.Observe(&e)
	}
	return recorder
}

func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	Check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		Check(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func TestAGrowingTapeLosesAValueOnceItProvesASecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		recorder := recordLogin(t, filepath.Join(dir, "agent.tape"))
		synctest.Wait()
		if text := filesIn(t, dir)["agent.tape"]; strings.Contains(text, ticket) || !strings.Contains(text, "/me") {
			t.Errorf("a kill would leave:\n%s", text)
		}
		Check(t, recorder.Discard())
		if left := filesIn(t, dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestOnlyAFinishedRecordingReplacesAndOnlyATape(t *testing.T) {
	earlier := string(encode(t, new(Builder)))
	for name, c := range map[string]struct {
		before string
		end    func(*Recorder) (*Summary, error)
		want   string
	}{
		"finished":    {earlier, (*Recorder).Finish, "agent.tape"},
		"interrupted": {earlier, (*Recorder).KeepPartial, "agent.partial.tape"},
		"foreign":     {"Output demo.gif\n", (*Recorder).Finish, "agent.partial.tape"},
	} {
		dir := t.TempDir()
		Check(t, os.WriteFile(filepath.Join(dir, "agent.tape"), []byte(c.before), 0o600))
		summary, err := c.end(recordLogin(t, filepath.Join(dir, "agent.tape")))
		Check(t, err)
		files := filesIn(t, dir)
		if text := files[c.want]; filepath.Base(summary.Tape) != c.want || !strings.Contains(text, "/me") ||
			strings.Contains(text, ticket) {
			t.Errorf("%s: %s has %s", name, summary.Tape, text)
		}
		delete(files, c.want)
		if c.want == "agent.tape" && len(files) > 0 ||
			c.want != "agent.tape" && (len(files) != 1 || files["agent.tape"] != c.before) {
			t.Errorf("%s: the other files are %v", name, files)
		}
	}
}

func TestASummaryCountsWhatIsHiddenAndWhatRemains(t *testing.T) {
	got, err := recordLogin(t, filepath.Join(t.TempDir(), "agent.tape")).Finish()
	Check(t, err)
	want := &Summary{
		Tape: got.Tape, ToolCalls: got.ToolCalls, Variables: []string{"SHOP_TOKEN"},
		Redacted: []Count{{"card number", 1, 0}, {"credential in a header", 1, 0}},
		Personal: []Count{{"e-mail address", 1, 4}, {"person's name", 1, 4}, {"phone number", 1, 4}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatMayBeReplaced(t *testing.T) {
	whole := string(encode(t, UsualCall()))
	for content, may := range map[string]bool{
		"": true, whole: true, whole[:40]: true, scan.ByteOrderMark + "\r\n" + whole: true, "<<<<<<< HEAD\n" + whole: true,
		"command: [node]\n": false, `{"log":{}}`: false, "const tape = `" + whole: false,
	} {
		path := filepath.Join(t.TempDir(), "x.tape")
		Check(t, os.WriteFile(path, []byte(content), 0o600))
		if err := tape.CheckDestination(path); (err == nil) != may {
			t.Errorf("%.50q: %v", content, err)
		}
	}
	WantError(t, tape.CheckDestination(t.TempDir()), "is a folder")
}
