package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
	"github.com/mishap-dev/mishap/tape/wire"
)

const (
	awkward = `pä"ss/w+rd& <\1>😀`
)

func redactor(t Failer, patterns ...string) *Redactor {
	t.Helper()
	r, err := New(tape.Rules{Redact: patterns}, []string{"SHOP_TOKEN=" + Canary, "DB_PASSWORD=" + awkward})
	Check(t, err)
	return r
}

// marked writes § for each placeholder.
func marked(text string) string {
	return regexp.MustCompile(event.PlaceholderPrefix+"[0-9a-f]{12}").ReplaceAllString(text, "§")
}

func quoted(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func TestSecretsAreFoundByNameAndShape(t *testing.T) {
	noise := strings.Repeat("aB3d", 9)
	for _, c := range [][2]string{
		{`{"access_token": "§"}`, Canary}, {`{"password":"§"}`, "a b"}, {`{"clientSecret":"§","a":1}`, Canary},
		{`{"token":"§"}`, Canary}, {`{"Authorization":"Bearer §"}`, Canary}, {`{'api_key': '§'}`, Canary},
		{quoted(`{"api_key":"§"}`), Canary}, {quoted(quoted(`{"api_key":"§"}`)), Canary},
		{"https://a/b?x=1&key=§#c", Canary}, {`"https://a/b?x=1\u0026sig=§\u0026y=1"`, Canary}, {
			"client_secret=§&a=1", "abc",
		},
		{"https://a/?X-Amz-Signature=§", Canary}, {"postgres://ann:§@db/a", "pw"}, {"https://§@github.com", Canary},
		{"export STRIPE_KEY=§\n", Canary}, {"x-api-key: §\n", Canary}, {"sent Bearer §.", Canary},
		{`"one\n§"`, "sk-proj-" + noise}, {"a%20§", "ghp_" + noise}, {"(§)", "AIza" + noise}, {
			"§ ", "AKIA" + "ABCDEFGH12345678",
		},
		{"is §.", "eyJhbGciOiJub25lIn0." + noise + "." + noise}, {"https://hooks.slack.com/services/§", "T0/B0/" + noise},
		{"https://discord.com/api/webhooks/123456789012345678/§?wait=true", noise}, {"https://mainnet.infura.io/v3/§", noise},
		{"https://a.office.com/webhookb2/IncomingWebhook/§", noise}, {"https://a.azurewebsites.net/api/f?code=§", noise},
		{"https://hooks.zapier.com/hooks/catch/123/§/", "b7x9k2q"}, {"https://api.telegram.org/bot§/send", "12345:" + noise},
		{"use § now", "dop_v1_" + strings.Repeat("0a1b2c3d4e5f6789", 4)},
		{`{"session":"§"}`, noise}, {`{"pass":"§"}`, Canary},
		{"-----BEGIN RSA PRIVATE KEY-----§-----END", noise},
	} {
		r, err := New(tape.Rules{}, nil)
		Check(t, err)
		if got := r.Text(strings.Replace(c[0], "§", c[1], 1)); marked(got) != c[0] || r.Text(got) != got {
			t.Errorf("got  %s\nwant %s\nthen %s", got, c[0], r.Text(got))
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	r, err := New(tape.Rules{}, []string{"POSTGRES_PASSWORD=postgres", "MAX_TOKENS=10000000", "OPENAI_API_KEY=test"})
	Check(t, err)
	for _, text := range []string{
		`{"max_tokens":4096,"next_page_token":"CiAKGjBpNDd2Nmp2","idempotency_key":"refund-A100-1","key":"order-12345678"}`,
		`{"token":"Hello","logprob":-0.1,"progressToken":"abcdef123456","signature":"EqQBCkgIARABGAIiQ"}`,
		`{"password":{"type":"string"},"secret":null,"text":"Enter your password:","next":"a"}`,
		`{"content":"Your password: ","role":"user"}`, `{"credentials":"include"}`,
		"token = next_token(x1)\npassword: required\napi_key=os.environ['A']",
		"a test of postgres with 10000000 rows; risk-assessment-2026-final; npm_config_user_agent; the bearer of news",
		"https://shop/orders?pageToken=CiAKGjBpNDd2Nmp2&key=A100", "git@github.com:a/b ssh://git@host/a",
		"https://shop/webhooks/order-created-notification-v2 https://shop/orders/" + strings.Repeat("aB3d", 9),
		`{"session":"6f1c2a9e-3b4d-4c5e-8f70-1a2b3c4d5e6f","pass":"true"} https://shop/?code=SUMMER2026`,
		"data:image/png;base64," + strings.Repeat("iVBORw0KGgoAAAAN", 40) + "-sk-" + strings.Repeat("aB3d", 9),
	} {
		if got := r.Text(text); got != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}

func TestOneValueHasOnePlaceholderHoweverItIsEscaped(t *testing.T) {
	if got := Placeholder("OPENAI_API_KEY"); got != "mishap-redacted-ace5c49769fe" {
		t.Errorf("Placeholder = %s, and tapes hold the earlier one", got)
	}
	ascii := strings.NewReplacer("ä", `\u00E4`, "😀", `\ud83d\ude00`, "/", `\/`)
	for _, escape := range []func(string) string{
		strings.Clone, quoted, url.QueryEscape, url.PathEscape,
		func(s string) string { return ascii.Replace(quoted(s)) },
		func(s string) string { return quoted(quoted(s)) },
		func(s string) string { return quoted(`{"password":` + quoted(s) + `}`) },
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte("some user:" + s)) },
	} {
		if got, want := redactor(t).Text("x "+escape(awkward)), "x "+escape(Placeholder("DB_PASSWORD")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBase64AtAnyAlignment(t *testing.T) {
	for shift := range 9 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x00", shift) + Canary + "\x01"))
		if got := redactor(t).Text(encoded); !strings.Contains(got, Placeholder("SHOP_TOKEN")) &&
			!strings.Contains(decoded(got), Placeholder("SHOP_TOKEN")) {
			t.Errorf("shift %d: %s", shift, got)
		}
	}
	mail := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("words ", 8) + Canary + " and more"))
	if got := decoded(redactor(t).Text(mail[:76] + "\r\n" + mail[76:])); !strings.HasSuffix(got,
		Placeholder("SHOP_TOKEN")+" and more") {
		t.Errorf("wrapped: %q", got)
	}
}

func decoded(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text)
	return string(data)
}

func TestUsersPatternsKeepJSONValid(t *testing.T) {
	r := redactor(t, `[\w.]+@[\w.]+`, `\d{8,16}`, `pin (?P<secret>\d+)`)
	got := r.Text(`{"a":"to\nann@example.com","b":"?to=ann%40example.com","c":1234567812345678,"d":"{\"c\": 1234567812345678}","e":"pin 12"}`)
	mail, card := r.hide("ann@example.com", patternMatch), r.hide("1234567812345678", patternMatch)
	want := fmt.Sprintf(`{"a":"to\n%s","b":"?to=%[1]s","c":"%s","d":"{\"c\": \"%[2]s\"}","e":"pin %s"}`, mail, card,
		r.hide("12", patternMatch))
	if got != want || r.Text(got) != got {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASecretThatIsSentAsANumberLeavesValidJSON(t *testing.T) {
	r, err := New(tape.Rules{}, []string{"LOCKER_KEY=48291375"})
	Check(t, err)
	if got := marked(r.Text(`{"a":48291375,"b":"48291375"}`)); got != `{"a":"§","b":"§"}` {
		t.Error(got)
	}
}

func TestARunsPlaceholdersDoNotDependOnOtherRuns(t *testing.T) {
	shared := redactor(t)
	run := func() string {
		leaky := leakyTape("planted-value-")
		shared.Fork().Tape(&leaky.Tape)
		return string(encode(t, leaky))
	}
	first := run()
	for i := range 20 {
		shared.Fork().Tape(&leakyTape(fmt.Sprint("another-value-", i)).Tape)
		if diff := cmp.Diff(first, run()); diff != "" {
			t.Fatal(diff)
		}
	}
}

func leakyTape(s string) *Builder {
	answer := Reply(200, `{"echo":"`+s+`4"}`, s+"6")
	answer.Header = Headers("Set-Cookie", "sid="+s+"4; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b="+s+"5",
		"Location", "/?code_token="+s+"6")
	answer.Answer = &event.Answer{Text: s + "1", Calls: []event.ToolCall{{Arguments: s + "1"}}}
	t := new(Builder).Call("", Request("POST https://shop/"+s+"1", s+"2 "+s+"3", "X-Goog-Api-Key", s+"1", "Cookie",
		"a=b; session="+s+"2",
		"Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:"+s+"3")), "Idempotency-Key",
		"k-"+s+"1"), answer)
	s += "1"
	t.Add(event.Event{Kind: event.KindExit, Exit: &event.Exit{Crash: s, Stdout: s, Stderr: s}})
	t.Add(event.Event{Kind: event.KindCheck, Check: &event.Check{Output: s}})
	t.Add(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{Reason: s, Remedy: s}})
	t.Add(event.Event{Kind: event.KindReport, Report: &event.Report{Key: s, Arguments: s, Reason: s}})
	t.Add(event.Event{Kind: event.KindOrphan, Text: s})
	return t
}

func TestEventsLoseEverySecretAndOriginalsStay(t *testing.T) {
	const planted = "planted-value-"
	original, r := leakyTape(planted), redactor(t)
	redacted := &Builder{Tape: tape.Tape{Events: slices.Clone(original.Events)}}
	for i := range redacted.Events {
		r.Event(&redacted.Events[i])
		again := redacted.Events[i]
		if r.Event(&again); again != redacted.Events[i] {
			t.Errorf("redacting event %d again changed it", i+1)
		}
	}
	if text := string(encode(t, redacted)); strings.Contains(text, planted) ||
		!strings.Contains(text, "; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=") {
		t.Error(text)
	}
	if diff := cmp.Diff(leakyTape(planted), original); diff != "" {
		t.Error(diff)
	}
	e := original.Events[0]
	if (*Redactor)(nil).Event(&e); e != original.Events[0] {
		t.Error("a nil redactor changed an event")
	}
}

func cutUp(t *rapid.T, text string) (pieces []string) {
	for text != "" {
		n := rapid.IntRange(1, min(len(text), 20)).Draw(t, "length")
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

func TestRedactionAtAnyChunking(t *testing.T) {
	key := "sk-" + strings.Repeat("aB3d", 9)
	text := "Use " + Canary + Canary + " or " + key + ` with {"password":"hunter22"}.`
	want := redactor(t).from(fromService).Text(text)
	if strings.Count(want, event.PlaceholderPrefix) != 4 {
		t.Fatal(want)
	}
	rapid.Check(t, func(t *rapid.T) {
		var stream string
		for _, piece := range cutUp(t, text) {
			escaped := quoted(piece)
			stream += ChatDelta(escaped[1 : len(escaped)-1])
		}
		e := event.Event{Reply: Reply(200, cutUp(t, stream)...)}
		chunks := len(e.Reply.Chunks)
		redactor(t).Event(&e)
		var got string
		for frame := range strings.SplitSeq(string(e.Reply.Body()), "data: ") {
			got += gjson.Get(frame, "choices.0.delta.content").Str
		}
		if got != want || len(e.Reply.Chunks) != chunks {
			t.Fatalf("got %q in %d chunks, want %q in %d", got, len(e.Reply.Chunks), want, chunks)
		}
	})
}

func TestAWSFramesStayValid(t *testing.T) {
	for _, payload := range []func(piece string) string{
		func(piece string) string { return `{"delta":{"text":"` + piece + `"}}` },
		func(piece string) string { return `{"delta":{"toolUse":{"input":"` + piece + `"}}}` },
		func(piece string) string {
			return `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(`{"index":0,"delta":{"text":"`+piece+`"}}`)) + `"}`
		},
	} {
		stream := func(a, b string) string {
			return string(wire.NewFrame([]byte("head"), []byte(payload(a)))) + string(wire.NewFrame(nil, []byte(payload(b))))
		}
		e := event.Event{Reply: Reply(200, stream("a "+Canary[:5], Canary[5:]+" b"))}
		if redactor(t).Event(&e); string(e.Reply.Body()) != stream("a "+Placeholder("SHOP_TOKEN"), " b") {
			t.Errorf("%q", e.Reply.Body())
		}
	}
}

func TestVariables(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "OPENAI_API_KEY OPENAI_API_KEY_2 GITHUB_TOKEN GITHUB_TOKEN_PROD hf_token PGPASSWORD DB_PASS SECRET_KEY_BASE STRIPE_KEY AWS_SECRET_ACCESS_KEY GH_PAT",
		false: "PATH PWD HOME MAX_TOKENS TOKEN_URL API_KEY_FILE SSH_AUTH_SOCK KEYBOARD TOKENIZERS_PARALLELISM IDEMPOTENCY_KEY LANGFUSE_PUBLIC_KEY MONKEY LD_PRELOAD NODE_OPTIONS",
	} {
		for name := range strings.FieldsSeq(names) {
			if SecretName(name) != want {
				t.Errorf("SecretName(%s) = %v", name, !want)
			}
		}
	}
	rules := tape.Rules{Secrets: []tape.Secret{{Variable: "PIN"}}}
	r, err := New(rules, []string{
		"PIN=4821", "A_KEY=short", "B_KEY=", "C_KEY=" + t.TempDir(), "D_AUTH=true",
		"DATABASE_URL=postgres://a:" + Canary + "@db",
	})
	Check(t, err)
	if diff := cmp.Diff(map[string]string{"PIN": Placeholder("PIN"), "A_KEY": Placeholder("A_KEY")},
		r.Placeholders()); diff != "" {
		t.Error(diff)
	}
	if got := r.Text("4821 short " + Canary); marked(got) != "§ short §" {
		t.Error(got)
	}
	_, err = New(rules, []string{"PIN=1"})
	WantError(t, err, "PIN is too short")
}

func TestLearningIsBoundedAndConcurrent(t *testing.T) {
	r := redactor(t)
	var group sync.WaitGroup
	for worker := range 3 {
		group.Go(func() {
			for i := range maxLearned / 2 {
				token := fmt.Sprintf("token-%d-%05d", worker, i)
				if got := r.Request(Request("GET /", token, "Authorization",
					"Bearer "+token)); !event.IsPlaceholder(string(got.Body)) {
					t.Errorf("body = %s", got.Body)
				}
			}
		})
	}
	group.Wait()
	if len(r.known.learned) > maxLearned || r.Text(Canary) == Canary {
		t.Errorf("%d values are kept, and the variable's is %s", len(r.known.learned), r.Text(Canary))
	}
}

func FuzzRedactor(f *testing.F) {
	f.Add(`{"password":"a\"b","u":"http://a:b@c?key=%41bcdefghi"}`, ChatDelta("Bearer abcdefg12"))
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " " + Canary + " " + after
		e := event.Event{Request: Request("GET "+text, text, "Cookie", text), Reply: Reply(200, before, after)}
		e.Reply.Header = Headers("Set-Cookie", text)
		redactor(t, `\d{5}`).Event(&e)
		if got := e.Request.URL + string(e.Request.Body) + e.Request.Header.Get("Cookie"); strings.Contains(got, Canary) {
			t.Fatal(got)
		}
		if got := redactor(t).Text(quoted(text)); !json.Valid([]byte(got)) {
			t.Fatalf("%s became %s", quoted(text), got)
		}
	})
}

func TestRedactedJSONIsValidAndSettled(t *testing.T) {
	fragments := rapid.SampledFrom([]string{
		"password", "token", "key", "=", ":", " ", `"`, "'", `\`, "\n", "?", "&", "%", "%41", ",", "}", "://", "@", "Bearer ",
		"abcdefg12", Canary, "sk-" + strings.Repeat("aB3d", 5), "é", "-----BEGIN PRIVATE KEY-----",
		`"secret":"`, " dG9rZW49YWJjZGVmZzEy ",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := quoted(strings.Join(rapid.SliceOfN(fragments, 3, 14).Draw(t, "fragments"), ""))
		body := `{"a":` + text + `,"b":` + quoted(`{"c":`+text+`}`) + `,"d":"kept"}`
		r := redactor(t)
		got := r.Text(body)
		if !json.Valid([]byte(got)) || !json.Valid([]byte(gjson.Get(got, "b").Str)) ||
			gjson.Get(got, "d").Str != "kept" || strings.Contains(got, Canary) {
			t.Fatalf("%s\n%s", body, got)
		}
		if again := r.Text(got); again != got {
			t.Fatalf("%s\n%s\n%s", body, got, again)
		}
	})
}

func BenchmarkRedactCall(b *testing.B) {
	r, err := New(tape.Rules{}, []string{"OPENAI_API_KEY=" + Canary})
	Check(b, err)
	events := UsualCall().Events
	for b.Loop() {
		for _, e := range events {
			r.Event(&e)
		}
	}
}

func TestMain(m *testing.M) { Main(m) }

func encode(t *testing.T, b *Builder) []byte {
	path := filepath.Join(t.TempDir(), "a.tape")
	Check(t, tape.WriteFile(path, &b.Tape))
	data, err := os.ReadFile(path)
	Check(t, err)
	return data
}

func TestASignatureIsNotSpoiledByChance(t *testing.T) {
	fresh := func() *Redactor { // one that has learned no secret
		r, err := New(tape.Rules{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	key := "AIza" + strings.Repeat("Sy1", 12)
	noise := "Eq8BCk/" + key + "+4111111111111111/" + strings.Repeat("q7Zx", 8) + "=="
	for text, kept := range map[string]bool{
		`{"thoughtSignature":"` + noise + `"}`:                  true,
		`{"type":"thinking","signature": "` + noise + `"}`:      true,
		`{"type":"redacted_thinking","data":"` + noise + `"}`:   true,
		`{"note":"` + noise + `"}`:                              false,
		`{"signature":"` + key + strings.Repeat("x", 40) + `"}`: false,
		`{"signature":"Ann, whose key is ` + noise + `"}`:       false,
	} {
		if got := fresh().Text(text); (got == text) != kept {
			t.Errorf("%s became %s", text, got)
		}
	}
	e := event.Event{Reply: &event.Reply{Answer: &event.Answer{Reasoning: []event.Thought{{Text: key, Signature: noise}}}}}
	fresh().Event(&e)
	if thought := e.Reply.Answer.Reasoning[0]; thought.Signature != noise || thought.Text == key {
		t.Errorf("got %+v", thought)
	}
}
