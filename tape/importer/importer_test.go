package importer

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

const (
	chatURL  = "https://llm.test/v1/chat/completions"
	question = `{"model":"m","messages":[{"role":"user","content":"hi"}]}`
	greeting = `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`
)

func load(t testing.TB, content string) *tape.Tape {
	t.Helper()
	imported, err := importWith("file", []byte(content), tape.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	return imported
}

func calls(t *testing.T, content string) []event.Exchange {
	t.Helper()
	return event.Exchanges(load(t, content).Events)
}

func js(text string) string  { return string(quote(nil, text)) }
func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func compress[W io.WriteCloser](text string, open func(io.Writer) W) string {
	var out bytes.Buffer
	w := open(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func gz(text string) string { return compress(text, gzip.NewWriter) }

func zst(text string) string {
	return compress(text, func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e })
}

// cassette is vcrpy's, with one call whose two sides end in these fields.
func cassette(request, response string) string {
	return fmt.Sprintf("interactions:\n- request:\n    method: POST\n    uri: %s\n    %s\n  response:\n    status: {code: 200}\n    %s\n", chatURL, request, response)
}

// post is one interaction of a vcrpy cassette.
func post(url, sent string, status int, got string) string {
	return fmt.Sprintf("- request: {method: POST, uri: %s, body: %s}\n  response: {status: {code: %d}, body: {string: %s}}\n", js(url), js(sent), status, js(got))
}

func entry(second float64, method, url, request, response string) string {
	start := time.Unix(1e9, int64(second*1e9)).UTC().Format(time.RFC3339Nano)
	return fmt.Sprintf(`{"startedDateTime":%q,"time":500,"request":{"method":%q,"url":%q%s},"response":{%s}}`, start,
		method, url, request, response)
}

func archive(entries ...string) string {
	return `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}`
}

func harContent(content string) string {
	return archive(entry(0, "POST", chatURL, `,"postData":{"text":`+js(question)+`}`,
		`"status":200,"content":{`+content+`}`))
}

func httprrFile(reply string) string {
	request := "POST /v1/chat/completions HTTP/1.1\r\nHost: llm.test\r\nContent-Length: 1\r\n\r\n" + question
	return fmt.Sprintf("%s\n%d %d\n%s%s", httprrMagic, len(request), len(reply), request, reply)
}

var (
	asked, greeted = "body: " + js(question), "body: {string: " + js(greeting) + "}"
	sides          = fmt.Sprintf(`{"method":"post","uri":%q,"body":%s}`, chatURL, js(question))
)

// layouts all hold the same call.
var layouts = map[string]string{
	"vcrpy":           cassette(asked, greeted),
	"vcrpy for httpx": cassette(asked, "content: "+js(greeting)),
	"vcrpy parsed_body": cassette("parsed_body: {model: m, messages: [{role: user, content: hi}]}",
		"parsed_body: "+greeting),
	"vcrpy for aiohttp": cassette("body: "+question,
		greeted+"\n    headers:\n      ? !!python/object/apply:multidict._multidict.istr [Server]\n      : [x]"),
	"vcrpy BytesIO": cassette("body: !!python/object/new:_io.BytesIO {state: !!python/tuple [!!binary "+
		b64(question)+", 0, null]}", greeted),
	"vcrpy with an alias": cassette("x: &q "+js(question)+"\n    body: *q", greeted),
	"vcrpy, packed":       gz(cassette(asked, greeted)),
	"vcrpy, a bare list":  post(chatURL, question, 200, greeting),
	"vcrpy as JSON": `{"interactions":[{"x":"\ud83d\ude00\/","request":` + sides +
		`,"response":{"status_code":200,"content":` + js(greeting) + `}}]}`,
	"vcrpy in two lists":  "requests: [" + sides + "]\nresponses: [{status: {code: 200}, " + greeted + "}]",
	"gzip with no header": cassette("body: !!binary "+b64(gz(question)), "body: {string: !!binary "+b64(gz(greeting))+"}"),
	"zstd under another": cassette(asked, "headers: {Content-Encoding: [gzip]}\n    body: {string: !!binary "+
		b64(zst(greeting))+"}"),
	"brotli": cassette(asked, "headers: {content-encoding: br}\n    body: {string: !!binary "+
		b64(compress(greeting, brotli.NewWriter))+"}"),
	"a stale brotli": cassette(asked, "headers: {content-encoding: br}\n    "+greeted),
	"go-vcr": "interactions:\n- request: " + sides +
		"\n  response: {code: 200, status: 200 OK, duration: '', body: " + js(greeting) + "}",
	"Ruby VCR as JSON": `{"http_interactions":[{"request":` + sides +
		`,"response":{"status":{"code":200},"body":{"base64_string":"` + b64(greeting) + `"}}}]}`,
	"HAR":                harContent(`"text":` + js(greeting)),
	"HAR in base64":      harContent(`"encoding":"base64","text":"` + b64(greeting) + `"`),
	"HAR from old Polly": harContent(`"_isBinary":true,"text":` + js(`["`+hex.EncodeToString([]byte(gz(greeting)))+`"]`)),
	"HAR in UTF-16": "\xff\xfe" + strings.Join(strings.Split(harContent(`"text":`+js(greeting)), ""), "\x00") +
		"\x00",
	"nock": `[{"scope":"https://llm.test:443","method":"POST","path":"/v1/chat/completions","body":` + question +
		`,"status":200,"response":` + greeting + `}]`,
	"nock, encoded": `[{"scope":"https://llm.test:443","method":"POST","path":"/v1/chat/completions","body":` + question +
		`,"status":200,"rawHeaders":["Content-Encoding","gzip"],"response":["` + hex.EncodeToString([]byte(gz(greeting))) + `"]}]`,
	"httprr":          httprrFile("HTTP/2.0 200 OK\r\n\r\n" + greeting),
	"httprr, chunked": httprrFile(fmt.Sprintf("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(greeting), greeting)),
}

func TestLayouts(t *testing.T) {
	for name, content := range layouts {
		t.Run(name, func(t *testing.T) {
			x := calls(t, content)[0]
			got := []string{
				x.Task, x.Request.URL, x.Request.Wire, string(x.Request.Body), string(x.Reply.Body()),
				x.Reply.Header.Get("Content-Encoding"),
			}
			if diff := cmp.Diff([]string{"main", chatURL, "openai-chat", question, greeting, ""}, got); diff != "" ||
				x.Reply.Failed {
				t.Errorf("failed is %v\n%s", x.Reply.Failed, diff)
			}
		})
	}
}

func TestParsedBodyKeepsTypes(t *testing.T) {
	x := calls(t, cassette("parsed_body: {n: 49.990, s: '7', big: 12345678901234567890, day: 2025-01-02, none: null, ok: true, list: []}", greeted))[0]
	if got, want := string(x.Request.Body), `{"n":49.990,"s":"7","big":12345678901234567890,"day":"2025-01-02","none":null,"ok":true,"list":[]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnErrorInsideAStream(t *testing.T) {
	stream := "data: {\"choices\":[{\"delta\":{\"content\":\"he\"}}]}\r\n\r\ndata: {\"error\":{\"message\":\"overloaded\"}}\r\n\r\n"
	reply := calls(t, post(chatURL, question, 200, stream))[0].Reply
	if !reply.Failed || reply.Answer.Finish != event.FinishError || len(reply.Chunks) != 2 ||
		string(reply.Body()) != stream {
		t.Errorf("got %+v", reply)
	}
}

func TestMCPInACassette(t *testing.T) {
	rpc := func(method, params, result string) string {
		return post("https://tools.test/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`,
			method, params), 200,
			"event: message\ndata: "+`{"jsonrpc":"2.0","id":1,"result":`+result+"}\n\n")
	}
	var got []string
	for _, x := range calls(t, rpc("tools/list", "{}", `{"tools":[{"name":"look","annotations":{"readOnlyHint":true}}]}`)+
		rpc("tools/call", `{"name":"look"}`, `{"content":[]}`)+rpc("tools/call", `{"name":"pay"}`, `{"content":[]}`)) {
		got = append(got, fmt.Sprint(x.Request.Name, " ", x.Request.Class, " ", x.Outcome.Effect))
	}
	if diff := cmp.Diff([]string{"tools/list protocol ", "look read ", "pay write applied"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestABrowsersHAR(t *testing.T) {
	const shop = "https://shop.test/refunds"
	imported := load(t, archive(
		entry(2, "POST", shop, `,"postData":{"params":[{"name":"order","value":"A 1"}]}`, `"status":201`),
		entry(0, "GET", "https://shop.test/app.js",
			`,"headers":[{"name":"sec-fetch-dest","value":"script"}]`, `"status":200`),
		entry(0, "GET", "data:image/png;base64,AA", "", `"status":200`),
		entry(0, "OPTIONS", shop, `,"headers":[{"name":"Access-Control-Request-Method","value":"POST"}]`, `"status":204`),
		entry(0, "GET", "wss://shop.test/live", "", `"status":101`),
		entry(1, "POST", shop, "", `"status":0`),
		entry(3, "POST", shop, "", `"status":0,"_error":"net::ERR_CONNECTION_REFUSED"`),
		entry(4, "POST", chatURL, `,"postData":{"text":`+js(question)+`}`, `"status":200,"content":{"size":90}`),
	))
	var got []string
	for _, x := range event.Exchanges(imported.Events) {
		line := fmt.Sprint(x.At, "-", x.ReplyAt, " ", x.Reply.End, " ", x.Reply.Failed)
		if x.Request.Writes() && x.Outcome != nil {
			line += fmt.Sprintf(" %s %s", x.Outcome.Effect, x.Request.Body)
		}
		got = append(got, line)
	}
	want := []string{
		"0s-500ms reset true unknown ", "1s-1.5s whole false applied order=A+1", "2s-2.5s refused true",
		"3s-3.5s whole false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if lacks := strings.Join(imported.Header.Lacks, ";"); !strings.Contains(lacks, "WebSocket") ||
		!strings.Contains(lacks, "reply bodies") {
		t.Errorf("it lacks %q", lacks)
	}
	if imported.Header.Untimed || !load(t, layouts["vcrpy"]).Header.Untimed {
		t.Error("a HAR file has times, and a cassette has none")
	}
}

func TestAFailedRequestWithNoBodyVoidsWhatFollows(t *testing.T) {
	events := load(t, archive(entry(0, "POST", "https://shop.test/refunds", `,"bodySize":90`, `"status":504`))).Events
	if doubt := events[len(events)-2].Doubt; doubt == nil || !doubt.Voids {
		t.Errorf("got %+v", doubt)
	}
}

func TestConversations(t *testing.T) {
	ask := func(order, id string, status int) string {
		return post(chatURL, fmt.Sprintf(`{"messages":[{"role":"user","content":"refund %s"}]}`, order), status,
			fmt.Sprintf(`{"choices":[{"message":{"tool_calls":[{"id":%q,"function":{"name":"refund","arguments":"{\"order\":\"%s\"}"}}]}}]}`, id, order))
	}
	pay := func(order string) string { return post("https://shop.test/refunds", `{"order":"`+order+`"}`, 200, "") }
	finish := func(opening, id string) string {
		return post(chatURL, fmt.Sprintf(`{"messages":[{"role":"user","content":%q},{"role":"assistant","tool_calls":[{"id":%[2]q,"function":{"name":"refund"}}]},`+
			`{"role":"tool","tool_call_id":%[2]q}]}`, opening, id), 200, greeting)
	}
	for want, content := range map[string]string{
		"1 1 2 1 2 2 1": ask("A1", "a", 500) + ask("A1", "a", 200) + ask("B2", "b", 200) + pay("A1") + pay("B2") +
			finish("refund B2", "b") + finish("a summary", "a"),
		"1 1 1 2 2": pay("C3") + ask("A1", "0", 200) + finish("refund A1", "0") + ask("A1", "0", 200) +
			finish("refund A1", "0"),
	} {
		var got []string
		for _, x := range calls(t, content) {
			got = append(got, strings.TrimPrefix(x.Task, "conversation-"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestSecretsStayOffTheTape(t *testing.T) {
	secrets := []string{
		"header-secret-1234", "query-secret-1234", "cookie-secret-1234", "body-secret-1234", "ann@example.com",
	}
	content := archive(
		entry(0, "GET", "https://shop.test/echo", "", `"status":200,"content":{"text":"before it is used: `+secrets[0]+`"}`),
		entry(1, "POST", "https://shop.test/in?api_key="+secrets[1],
			`,"headers":[{"name":"authorization","value":"Bearer `+secrets[0]+`"}]`,
			`"status":200,"headers":[{"name":"set-cookie","value":"id=`+secrets[2]+`"}],"content":{"encoding":"base64","text":"`+
				b64(gz(`{"access_token":"`+secrets[3]+`","to":"`+secrets[4]+`"}`))+`"}`),
		entry(2, "POST", chatURL, `,"postData":{"text":`+js(question)+`}`, `"status":200,"content":{"text":`+
			js("data: {\"choices\":[{\"delta\":{\"content\":\"header-se\"}}]}\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"cret-1234\"}}]}\n\n")+`}`),
	)
	imported, err := importWith("file", []byte(content), tape.Rules{Redact: []string{`\w+@example\.com`}})
	if err != nil {
		t.Fatal(err)
	}
	file := saved(t, imported)
	for _, secret := range secrets {
		if bytes.Contains(file, []byte(secret)) {
			t.Errorf("%s is on the tape", secret)
		}
	}
}

func TestBadInput(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 80; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for want, content := range map[string]string{
		"is empty":                " \n",
		"it imports HAR":          `{"name":"x"}`,
		"line 2: broken JSON":     "{\"log\":\n{\"entries\":[}",
		"line 2":                  "interactions:\n- a: b: c\n",
		"line 3: interaction 1":   "interactions:\n- request:\n    method: GET\n    uri: http://x.test\n",
		"an entry has no request": archive("{}"),
		"holds no call":           "interactions: []",
		"no span of a model call": export(`{"name":"GET"}`),
		"line 1: the line end":    strings.ReplaceAll(layouts["httprr"], "\n", "\r\n"),
		"line 2: the lengths":     layouts["httprr"][:60],
		"aliases expand":          bomb,
		"without aliases":         "interactions: &a [*a]",
		"call 1: it expands": cassette(asked,
			"body: {string: !!binary "+b64(strings.Repeat(zst(strings.Repeat("0", 1<<20)), maxBody>>20+1))+"}"),
	} {
		if _, err := importWith("x.yaml", []byte(content), tape.Rules{}); err == nil ||
			!strings.HasPrefix(err.Error(), "x.yaml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, content := range layouts {
		f.Add([]byte(content))
	}
	for _, content := range conventions {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		imported, err := importWith("file", data, tape.Rules{})
		if err != nil {
			return
		}
		for i, e := range imported.Events {
			if e.N != i+1 || e.Call >= e.N || i > 0 && e.At < imported.Events[i-1].At {
				t.Fatalf("event %d is out of order: %+v", i+1, e)
			}
		}
	})
}

func BenchmarkCassetteOf1000Calls(b *testing.B) {
	var content strings.Builder
	content.WriteString("version: 2\ninteractions:\n")
	filler := strings.Repeat("Refund the order and tell the customer. ", 24)
	for i := range 1000 {
		fmt.Fprintf(&content, "- request:\n    method: POST\n    url: %s\n    headers: {Authorization: [Bearer abcdefghijkl], Content-Type: [application/json]}\n    body: '%s'\n"+
			"  response:\n    code: 200\n    duration: 1s\n    headers: {Content-Type: [application/json]}\n    body: '%s'\n",
			chatURL, strings.Replace(question, "hi", fmt.Sprint(filler, i), 1), strings.Replace(greeting, "hello", filler, 1))
	}
	b.ReportAllocs()
	for b.Loop() {
		load(b, content.String())
	}
}

func importWith(name string, data []byte, rules tape.Rules) (*tape.Tape, error) {
	redactor, err := redact.New(rules, os.Environ())
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "import")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path, imported := filepath.Join(folder, name), new(tape.Tape)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	result, err := Import(path, redactor, func(e *event.Event) error {
		imported.Events = append(imported.Events, *e)
		return nil
	})
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), folder+"/"))
	}
	imported.Header = result.Header
	redactor.Tape(imported)
	return imported, nil
}
