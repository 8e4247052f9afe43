package redact

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestACommandLosesItsSecretsAndNothingElse(t *testing.T) {
	for line, hidden := range map[string]string{
		"node a.mjs --password correcthorse":        "correcthorse",
		"node a.mjs --token=Aa11Bb22Cc":             "Aa11Bb22Cc",
		"SHOP_TOKEN='Aa11Bb22Cc' node a.mjs":        "Aa11Bb22Cc",
		"a --db postgres://me:Aa11Bb22Cc@db/x":      "Aa11Bb22Cc",
		"node --no-auth agent2.mjs --key ORDER-100": "",
		"a --auth interactive --max-tokens 1000000": "",
		"a --api-key $SHOP_API_KEY":                 "",
	} {
		want := line
		if hidden != "" {
			want = strings.ReplaceAll(line, hidden, "§")
		}
		for _, argv := range [][]string{strings.Fields(line), {line}} {
			r, _ := New(tape.Rules{}, nil)
			if got := marked(strings.Join(r.Command(argv), " ")); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
}

func TestRulesCannotPassACredentialOffAsAKey(t *testing.T) {
	for _, name := range []string{"Authorization", "X-Api-Key"} {
		r, _ := New(tape.Rules{Tools: []tape.Tool{{Name: "a", KeyHeader: name}}}, nil)
		if got := r.Request(&event.Request{Header: http.Header{name: {"Aa11Bb22Cc"}}}).Header.Get(name); !event.IsPlaceholder(got) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
