package caller

import (
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
)

// turns records a conversation, each of whose turns is a request's body, a call, and an answer.
func turns(texts ...string) *recording {
	r := new(recording)
	for pair := range slices.Chunk(texts, 2) {
		r.ask("POST /chat", pair[0]).call("").answer(200, pair[1])
	}
	return r
}

func TestWhatACallerCanFairlyDo(t *testing.T) {
	const reply = `{"reply":"Shall I refund it?"}`
	hangUp, both := []event.Move{event.HangUp}, []event.Move{event.HangUp, event.SendNext}
	for name, c := range map[string]struct {
		*recording
		can       []event.Move
		separable bool
	}{
		"one request":           {turns(`{"order":"A100"}`, reply), hangUp, true},
		"one from a known user": {turns(`{"user_id":"ann"}`, reply), hangUp, false},
		"one with a token":      {turns("Authorization: Bearer t\n---\n{}", reply), hangUp, false},
		"the caller's session":  {turns(`{"session_id":"s1"}`, `{"session_id":"s1"}`, `{"session_id":"s1"}`, reply), both, true},
		"the service's thread":  {turns(`{}`, `{"id":"th_123456"}`, `{"in":"th_123456"}`, reply), hangUp, true},
		"the whole history":     {turns(`{"messages":[]}`, reply, `{"messages":["Shall I refund it?"]}`, reply), hangUp, true},
		"a single conversation": {turns(`{"text":"Refund"}`, reply, `{"text":"Yes"}`, reply), both, false},
		"work behind a 202":     {new(recording).ask("POST /jobs", "{}").answer(202, "").call(""), nil, true},
	} {
		conversation := c.begin()
		if got := conversation.Can(); !slices.Equal(got, c.can) {
			t.Errorf("%s: can %v, want %v", name, got, c.can)
		}
		if got := conversation.Script.Separable(); got != c.separable {
			t.Errorf("%s: separable is %v", name, got)
		}
	}
}

func TestWhichWriteIsACallback(t *testing.T) {
	const hook, done = "http://app.example/hook", `{"status":"done"}`
	for name, c := range map[string]struct {
		request string
		bodies  []string
		want    string
	}{
		"it says that the work is done":  {"{}", []string{done}, "POST /hook"},
		"the request gave its address":   {`{"reply_to":"` + hook + `"}`, []string{`{"text":"Refunded"}`}, "POST /hook"},
		"it follows word of progress":    {"{}", []string{`{"status":"running"}`, done}, "POST /hook"},
		"an ordinary write":              {"{}", []string{`{"text":"Refunded"}`}, ""},
		"progress that reads as success": {`{"reply_to":"` + hook + `"}`, []string{`{"text":"On it"}`, done}, ""},
	} {
		r := new(recording).ask("POST /jobs", c.request).answer(202, "")
		for _, body := range c.bodies {
			request := r.call(body).events[len(r.events)-1].Request
			request.Name, request.URL = "POST /hook", hook
		}
		if got := r.begin().Callback(); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestACopysCallsHaveTheIDsOfItsRequests(t *testing.T) {
	const sent = `{"session_id":"s1","thread_id":"chat-A100","request_id":7}`
	r := new(recording).ask("POST /chat", sent).call(sent).answer(200, "")
	script := r.begin().Script
	copied := script.CopyFor(runner.Task{ID: "tk0000001", Renames: "A100", Alias: "A551"})[0].Request.Text
	if want := `{"session_id":"s1-tk0000001","thread_id":"chat-A551",`; !strings.HasPrefix(copied, want) {
		t.Errorf("the request is %s", copied)
	}
	got := script.Recaster(r.events, "A100")("tk0000001")(sent)
	if want := `{"session_id":"s1-tk0000001","thread_id":"chat-A100","request_id":7}`; got != want {
		t.Errorf("the call is %s", got)
	}
	if script.Recaster(nil, "A100") != nil {
		t.Error("calls with no such id need no recasting")
	}
}
