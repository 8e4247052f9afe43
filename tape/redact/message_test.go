package redact_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

func TestACallersRequestAndItsAnswerAreRedacted(t *testing.T) {
	const token, key = "tok-8f3a91c27d6e5b40", "sk-proj-Zk3Qw9Lm2Xv7Rt5Yb8Nc"
	r, err := redact.New(tape.Rules{}, []string{"OPENAI_API_KEY=" + key})
	if err != nil {
		t.Fatal(err)
	}
	sent := &event.Message{Path: "/chat?t=" + token, Header: http.Header{"Authorization": {"Bearer " + token}}, Text: token}
	request := event.Event{Delivery: &event.Delivery{Request: sent}}
	const piece = "data: {\"type\":\"text-delta\",\"id\":\"0\",\"delta\":%q}\n\n"
	answer := event.Event{Claim: &event.Claim{Answer: &event.Message{Text: fmt.Sprintf(piece+piece, key[:14], key[14:])}}}
	r.Event(&request)
	r.Event(&answer)
	if got := fmt.Sprint(*request.Delivery.Request); strings.Contains(got, token) || sent.Text != token {
		t.Errorf("the request became %s, and the original %s", got, sent.Text)
	}
	if got := answers.Read(200, answer.Claim.Answer).Text; got == "" || strings.Contains(got, key[14:]) {
		t.Errorf("the answer's pieces add up to %q", got)
	}
}
