package process

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

func writeIn(t *testing.T, dir, name, text string) {
	t.Helper()
	equal(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600), nil)
}

// loadDotenv sets what is not set yet, as the loaders do.
const loadDotenv = `[ -f .env ] && while IFS== read -r name value; do
	printenv "$name" >/dev/null || export "$name=$value"
done < .env
`

func TestARecordingWithDotenvPlaysWhereverTheFileIsOrIsNot(t *testing.T) {
	need(t, "curl")
	const key, hook = "9aa3d95b3bc440fa88ea12eaa4456161", "Xk3v9QpLm2Zr8TnB5wYc1HsD"
	shop, dir := newShop(t, httptest.NewServer), t.TempDir()
	t.Setenv("UNRELATED_PASSWORD", "Summer2026")
	writeIn(t, dir, ".env", "RPC_KEY="+key+"\nSIGNING_SECRET=never-sent-1\nRPC_URL="+shop.URL+"/v3\nALERT_URL="+shop.URL+"/hooks/"+hook+"\n")
	writeIn(t, dir, "agent.sh", loadDotenv+`: "${SIGNING_SECRET:?}"; echo "$RPC_KEY" | tr a-z A-Z
curl -sf "$RPC_URL/$RPC_KEY" >/dev/null && curl -sf -d hello "$ALERT_URL" >/dev/null`)
	o := Options{Argv: []string{"sh", "agent.sh"}, Dir: dir}
	recorded, err := Record(t.Context(), filepath.Join(dir, "agent.tape"), tape.Rules{}, o, io.Discard, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(recorded.Summary.Tape)
	for _, trace := range []string{key, hook, "never-sent", "UNRELATED"} {
		if strings.Contains(string(text), trace) {
			t.Errorf("%s is on the tape", trace)
		}
	}
	equal(t, strings.Join(recorded.Summary.Variables, " "), "ALERT_URL RPC_KEY")

	for _, dotenv := range []string{"RPC_KEY=" + key + "\n", "RPC_KEY=another-key-1\nALERT_URL=https://chat.test/hooks/Qq1Ww2Ee3Rr4Tt5Yy6\n", ""} {
		writeIn(t, dir, ".env", dotenv)
		standIns := standins.ReplayStrictly(recorded.Tape, false)
		o.Events = standIns.Events
		equal(t, playAgainst(t, standIns, o).output(t), strings.ToUpper(redact.Placeholder("RPC_KEY")))
	}
	equal(t, shop.hits.Load(), 2)
}

func TestOfflineTheAgentHasTheModelKeysThatItHadWhenRecorded(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "only-in-ci-1")
	env := seenOffline(t, tape.Header{KnowsKeys: true})
	for _, name := range modelKeys {
		equal(t, name+"="+env[name], name+"=")
	}
}

func TestAMadeUpKeyStandsForThePlaceholder(t *testing.T) {
	need(t, "curl")
	header := shopHeader
	header.Placeholders = map[string]string{"SHOP_KEY": redact.Placeholder("SHOP_KEY")}
	got := playWith(t, header, Options{
		Argv:       shell(`case "$SHOP_KEY" in shop_*) curl -s "$SHOP_URL/$SHOP_KEY";; esac`),
		OfflineEnv: map[string]string{"SHOP_KEY": "shop_0000000000"},
	}).output(t)
	equal(t, got, "https://shop.test/"+redact.Placeholder("SHOP_KEY"))
}

func TestAnInterruptedRecordingIsKeptBesideTheEarlierTape(t *testing.T) {
	need(t, "curl")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}))
	defer shop.Close()
	path := filepath.Join(t.TempDir(), "agent.tape")
	equal(t, tape.WriteFile(path, &tape.Tape{Header: tape.Header{Case: "earlier"}}), nil)
	recorded, err := Record(ctx, path, tape.Rules{}, Options{Argv: shell(`curl -s -X POST ` + shop.URL + `/refunds`)}, io.Discard, io.Discard)
	if err != nil || !recorded.Interrupted {
		t.Fatal(recorded, err)
	}
	earlier, err := tape.ReadFile(path)
	equal(t, err, nil)
	equal(t, earlier.Header.Case, "earlier")
	kept, err := tape.ReadFile(recorded.Summary.Tape)
	equal(t, err, nil)
	equal(t, event.Exchanges(kept.Events)[0].Request.Name, "POST /refunds")
}
