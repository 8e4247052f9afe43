package redact

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

// recorded redacts a tape as record does.
func recorded(t *testing.T, calls *Builder, environ ...string) *Builder {
	r, err := New(tape.Rules{Redact: []string{`pin (?P<secret>\d+)`}}, environ)
	Check(t, err)
	redacted := &Builder{Tape: tape.Tape{Events: slices.Clone(calls.Events)}}
	r.Tape(&redacted.Tape)
	r.Tape(&redacted.Tape)
	redacted.Header = tape.Header{Placeholders: r.Placeholders(), Rules: r.Rules()}
	return redacted
}

func following(t *testing.T, recording *Builder, environ ...string) *Redactor {
	r, err := New(recording.Header.Rules, environ)
	Check(t, err)
	return r.Following(&recording.Header, recording.Events).Fork()
}

func wantRequest(t *testing.T, got, want *event.Request) {
	t.Helper()
	if got.URL != want.URL || string(got.Body) != string(want.Body) {
		t.Errorf("got  %s %s\nwant %s %s", got.URL, got.Body, want.URL, want.Body)
	}
}

func TestATapeIsTheSameWhateverItsSecretsWere(t *testing.T) {
	tapeWith := func(digit string) string {
		key, token := "key-of-the-shop-"+digit, "aB3dE5fG7hJ9kL1mN2pQ"+digit
		calls := new(Builder).Call("", Request("POST https://shop/"+key,
			`{"password":"hunter`+digit+`","note":"pin 48291`+digit+`"}`,
			"Authorization", "Bearer own-token-"+digit, "X-Signature", "signed"+digit, "Cookie", "a="+digit),
			Reply(200, `{"access_token":"`+token+`","ssn":"078-05-112`+digit+`","cvc":"73`+digit+`"}`))
		return string(encode(t, recorded(t, calls, "SHOP_KEY="+key, "UNUSED_PASSWORD=Summer202"+digit)))
	}
	if diff := cmp.Diff(tapeWith("1"), tapeWith("2")); diff != "" {
		t.Error(diff)
	}
}

func TestOfflineAVariableGetsItsRecordedPlaceholderWhateverItHolds(t *testing.T) {
	call := func(key string) *event.Request { return Request("GET https://rpc/v3/"+key, "") }
	recording := recorded(t, new(Builder).Call("", call("the-recorded-key"), Reply(200, "{}")),
		"A_KEY=the-recorded-key", "RPC_KEY=the-recorded-key")
	wantRequest(t, following(t, recording, "RPC_KEY=the-key-in-ci").Request(call("the-key-in-ci")),
		recording.Events[0].Request)
}

func TestOfflineTheAgentsOwnValuesGetTheirRecordedAliases(t *testing.T) {
	// The account shows what it is only in the reply, and the token only in the next call.
	first := Request("POST https://model/chat",
		`{"text":"Send it to account 55501234567, with code Zq81mmTk20xx.","card":"4539148803436467"}`)
	second := Request("POST https://bank/pay", `{"password":"hunter22","note":"pin 4821"}`, "Authorization",
		"Bearer Zq81mmTk20xx")
	recording := recorded(t, new(Builder).
		Call("", first, Reply(200, `{"account_number":"55501234567","card":"4539148803436467","access_token":"aB3dE5fG7hJ9"}`)).
		Call("", second, Reply(200, "{}")))
	for _, value := range []string{"55501234567", "Zq81mmTk20xx", "4539148803436467", "hunter22"} {
		if strings.Contains(string(encode(t, recording)), value) {
			t.Errorf("%s is on the tape", value)
		}
	}
	r := following(t, recording)
	wantRequest(t, r.Request(first), recording.Events[0].Request)
	wantRequest(t, r.Request(second), recording.Events[2].Request)

	told := event.Event{Reply: &event.Reply{Chunks: r.Reveal(recording.Events[1].Reply.Chunks)}}
	if got := marked(string(told.Reply.Body())); got != `{"account_number":"55501234567","card":"4539148803436467","access_token":"§"}` {
		t.Errorf("the agent is told %s", got)
	}
	if r.Event(&told); string(told.Reply.Body()) != string(recording.Events[1].Reply.Body()) {
		t.Errorf("the run's tape has %s", told.Reply.Body())
	}
}

func TestAPlaceThatOrdinaryValuesShareTeachesNothing(t *testing.T) {
	page := Request("GET https://wiki.example/pages/introduction", "")
	recording := recorded(t, new(Builder).Call("", page, Reply(200, "{}")).
		Call("", Request("GET https://wiki.example/pages/Zq81mmTk20xx", "", "X-Api-Key", "Zq81mmTk20xx"), Reply(200, "{}")))
	wantRequest(t, following(t, recording).Request(page), page)
}

func TestAVersion1RecordingStillMatches(t *testing.T) {
	const body = `{"password":"%1","card":"4539148803436467","ssn":"078-05-1120","key":"%2","other":"key-from-dotenv"}`
	call := func(password, key string) *event.Request {
		return Request("POST https://shop/pay", strings.NewReplacer("%1", password, "%2", key).Replace(body))
	}
	// These are what version 1 wrote for "a" and for the canary.
	old := new(Builder).Call("", call("mishap-redacted-72ec06cabb92", version1Placeholder(Canary)), Reply(200, "{}"))
	r := following(t, old, "SHOP_TOKEN="+Canary, "DOTENV_KEY=key-from-dotenv")
	wantRequest(t, r.Request(call("a", Canary)), old.Events[0].Request)
	if got := r.Text(`{"password":"b"}`); strings.Contains(got, version1Placeholder("b")) ||
		marked(got) != `{"password":"§"}` {
		t.Errorf("a new value became %s", got)
	}
}
