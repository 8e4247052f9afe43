package runner

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestARefusedCopyNamesItsIDAndTheAnswer(t *testing.T) {
	task := Task{Renames: "A100", Alias: "A551"}
	answer := &event.Event{Claim: &event.Claim{Status: 404, Answer: &event.Message{Text: "no such order"}}}
	got := explainForCopy(&event.Doubt{Code: event.CodeStoppedEarly}, task, answer)
	if got.Code != event.CodeCopyRefused || !strings.Contains(got.Reason, "A551") || !strings.Contains(got.Reason, "404 no such order") {
		t.Errorf("got %+v", got)
	}
	if got := explainForCopy(&event.Doubt{Code: event.CodeMissingModule}, task, answer); got.Code != event.CodeMissingModule {
		t.Errorf("a known cause became %+v", got)
	}
}
