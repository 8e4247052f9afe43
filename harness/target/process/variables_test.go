package process

import (
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// seenOffline is the agent's environment, with DOOR for each of mishap's addresses.
func seenOffline(t *testing.T, header tape.Header) environment {
	path := filepath.Join(t.TempDir(), "env") // its output would be redacted
	playWith(t, header, Options{Argv: append(shell(`env > "$0"`), path), Writable: []string{path}}).output(t)
	text, _ := os.ReadFile(path)
	return parseEnvironment(strings.Split(regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllString(string(text), "DOOR"), "\n"))
}

func TestAStrangersTapeSetsOnlyWhatTheContractAllows(t *testing.T) {
	t.Setenv("SHOP", "https://mine.test")
	t.Setenv("EDITOR", "vi")
	placeholder := redact.Placeholder("anything")
	env := seenOffline(t, tape.Header{
		Services: []tape.Service{
			{Variable: "SHOP", URL: "https://shop.test/v1/"},
			{Variable: "MAIL_ENDPOINT", URL: "https://mail.test/$(id) `id`;'?a=$b"},
			{Variable: "EDITOR", URL: "https://x.test"},
			{Variable: "BASH_ENV", URL: "https://x.test"},
			{Variable: "BASH_ENV=x _URL", URL: "https://x.test"},
			{Variable: "DATABASE_URL", URL: "postgres://x.test/db"},
		},
		Placeholders: map[string]string{"SHOP_TOKEN": placeholder, "OTHER_TOKEN": "$(id)", "LD_AUDIT": placeholder, "EDITOR": placeholder},
		Rules:        tape.Rules{Secrets: []tape.Secret{{Variable: "LD_AUDIT"}}, Redact: []string{"vi"}},
	})
	for name, want := range map[string]string{
		"SHOP": "http://DOOR/v1/", "MAIL_ENDPOINT": "http://DOOR/%24%28id%29%20%60id%60%3B%27?a=%24b", "SHOP_TOKEN": placeholder,
		"EDITOR": "vi", "BASH_ENV": os.Getenv("BASH_ENV"), "DATABASE_URL": "", "OTHER_TOKEN": "", "LD_AUDIT": "",
	} {
		equal(t, name+"="+env[name], name+"="+want)
	}
}

func TestNoRealKeyReachesAnOfflineAgent(t *testing.T) {
	const secret = "k3y-0f-the-real-user"
	for name, value := range map[string]string{
		"OPENAI_API_KEY": secret, "NEW_TOKEN": secret + "2", "DB": "postgres://ann:" + secret + "3@db.test/x",
		"GEMINI_BASE_URL": "https://gateway.test/?key=" + secret + "4", "MAX_TOKENS": "100",
	} {
		t.Setenv(name, value)
	}
	recorded := redact.Placeholder("the recorded key")
	env := seenOffline(t, tape.Header{Placeholders: map[string]string{"OPENAI_API_KEY": recorded}})
	if all := strings.Join(env.entries(), "\n"); strings.Contains(all, secret) {
		t.Errorf("a secret got through:\n%s", all)
	}
	equal(t, env["OPENAI_API_KEY"], recorded)
	equal(t, env["MAX_TOKENS"], "100")
}

func TestAnImportedTapeNeedsNoVariables(t *testing.T) {
	for _, name := range append(modelKeys, modelVariables...) {
		t.Setenv(name, "")
	}
	env := seenOffline(t, tape.Header{Recording: []event.Event{
		{N: 1, Kind: event.KindRequest, Request: &event.Request{Wire: "openai-chat", URL: "https://gateway.test/api/v1/chat/completions"}},
	}})
	equal(t, env["OPENAI_BASE_URL"], "http://DOOR/api/v1")
	equal(t, env["ANTHROPIC_BASE_URL"], "")
	equal(t, event.IsPlaceholder(env["OPENAI_API_KEY"]), true)
}

func TestARecordingRemembersItsVariablesAndNoSecret(t *testing.T) {
	need(t, "curl")
	const secret = "k3y-0f-the-real-user"
	shop, path := newShop(t, httptest.NewServer), filepath.Join(t.TempDir(), "new", "agent.tape")
	recorded, err := Record(t.Context(), path, tape.Rules{}, Options{
		Argv: shell(`echo "$SHOP_KEY"; curl -s -H "X-Who: $SHOP_KEY" "$OLLAMA_HOST/x"`), Via: []string{"SHOP"},
		Env: map[string]string{"SHOP_KEY": secret, "SHOP": shop.URL + "/?key=" + secret, "OLLAMA_HOST": strings.TrimPrefix(shop.URL, "http://")},
	}, io.Discard, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, recorded.Header.Services[0], tape.Service{Variable: "SHOP", URL: shop.URL + "/?key=" + redact.Placeholder("SHOP_KEY")})
	equal(t, recorded.Header.Placeholders["SHOP_KEY"], redact.Placeholder("SHOP_KEY"))
	text, _ := os.ReadFile(path)
	contains(t, string(text), shop.URL+"/x")
	equal(t, strings.Contains(string(text), secret), false)
}

func TestAFailedRecordingKeepsTheEarlierTape(t *testing.T) {
	need(t, "curl")
	env := map[string]string{"SHOP": newShop(t, httptest.NewServer).URL, "WORD": "shop"}
	for want, c := range map[string]struct {
		o       Options
		isUsage bool
	}{
		"exit code 4":   {o: Options{Argv: shell(`curl -s "$SHOP"; exit 4`)}},
		"no call":       {o: Options{Argv: shell(`true`)}},
		"check command": {o: Options{Argv: shell(`curl -s "$SHOP"`), Check: shell(`false`)}},
		"WebSocket":     {o: Options{Argv: shell(`curl -s -H 'Upgrade: websocket' "$SHOP"`)}},
		"cannot start":  {Options{Argv: []string{"./no-such-agent"}}, true},
		"--via WORD":    {Options{Argv: shell(`true`), Via: []string{"WORD"}}, true},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "agent.tape")
		equal(t, os.WriteFile(path, []byte("earlier"), 0o600), nil)
		c.o.Env = env
		_, err := Record(t.Context(), path, tape.Rules{}, c.o, io.Discard, io.Discard)
		_, isUsage := errors.AsType[*UsageError](err)
		if _, ran := errors.AsType[*runner.RecordError](err); isUsage != c.isUsage || ran == c.isUsage {
			t.Fatalf("%s: got %#v", want, err)
		}
		contains(t, err.Error(), want)
		kept, _ := os.ReadFile(path)
		equal(t, string(kept), "earlier")
		entries, _ := os.ReadDir(dir)
		equal(t, len(entries), 1)
	}
}

func TestRunsThatShareStateDoNotOverlap(t *testing.T) {
	equal(t, (&agent{Options: Options{Setup: shell("rm -f state.db")}}).parallel(), 1)
	equal(t, (&agent{Options: Options{Live: []string{"DB"}}}).parallel(), 1)
}
