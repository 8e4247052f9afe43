package match

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
	"github.com/mishap-dev/mishap/tape/redact"
)

const uuidA, uuidB = "123e4567-e89b-12d3-a456-426614174000", "00000000-1111-2222-3333-ABCDEFABCDEF"

func matcher(t Failer, ignore tape.Ignore) *Matcher {
	t.Helper()
	m, err := New(ignore)
	Check(t, err)
	return m
}

func TestWhatIsVolatileIsOverlooked(t *testing.T) {
	m := matcher(t, tape.Ignore{})
	for _, c := range [][2]string{
		{`{"a":1,"b":"é"}`, `{ "b": "\u00e9", "a": 1 }`},
		{`{"arguments":"{\"a\":1,\"b\":2}"}`, `{"arguments":"{\"b\": 2, \"a\": 1}"}`},
		{`["now\n2026-01-15T09:00:01.5Z."]`, `["now\n2027-11-02T23:59:59+02:00."]`},
		{"Today is Thursday, January 15, 2026.", "Today is Sat, 02 Jan 2027 09:07:45 GMT."},
		{"on 1/15/2026, 9:07:45 AM we", "on 2027-01-02 we"},
		{"Sat Jan  2 09:07:45 UTC 2027", "Sat Jan 02 2027 09:07:45 GMT+0000"},
		{"run-" + uuidA, "run-" + uuidB},
		{`{"created_at":1767225600,"request_id":"a"}`, `{"created_at":1767225699123,"request_id":"b"}`},
		{"Request ID: a1b2c3d4e5. timestamp=1767225600", "Request ID: ffff0000aa. timestamp=1767225601"},
		{`{"jsonrpc":"2.0","id":1}`, `{"jsonrpc":"2.0","id":"x"}`},
		{`{"id":"call_1","function":{}}`, `{"id":"call_2","function":{}}`},
		{"see toolu_01A09q90qw90lq917835lq9", "see call_abcDEFghiJKLmnoPQRstuVWX"},
		{"http://127.0.0.1:4001/a", "http://127.0.0.1:53/a"},
		{`{"api_key":"` + redact.Placeholder("a") + `"}`, `{"api_key":"` + redact.Placeholder("b") + `"}`},
	} {
		if a, b := m.Text(c[0]), m.Text(c[1]); a != b {
			t.Errorf("%s\n%s", a, b)
		}
	}
	const form, multipart = "application/x-www-form-urlencoded", "multipart/form-data"
	for _, c := range [][2]*event.Request{
		{Request("GET https://Shop:443/a/"+uuidA+"?a=1&b=x+y", "", "A", "1"), Request("GET https://shop/a/"+uuidB+"?b=x%20y&a=1", "")},
		{Request("POST /", "a=1&b=2", "Content-Type", form), Request("POST /", "b=2&a=1", "Content-Type", form)},
		{Request("POST /", "m[ts]=1767225600&m%5Bsent_at%5D=1767225600", "Content-Type", form),
			Request("POST /", "m[ts]=1767225601&m%5Bsent_at%5D=1767225699", "Content-Type", form)},
		{Request("POST /", "--x1\r\na\r\n--x1--", "Content-Type", multipart), Request("POST /", "--y2\r\na\r\n--y2--", "Content-Type", multipart)},
		{Request("POST /v1/models/g:generateContent?key="+redact.Placeholder("a"), ""), Request("POST /v1/models/g:generateContent?key="+redact.Placeholder("b"), "")},
	} {
		if a, b := m.Canonical(c[0]), m.Canonical(c[1]); a != b || m.Explain(c[0], c[1]) != (Mismatch{}) {
			t.Errorf("%s\n%s", a, b)
		}
	}
}

func TestAmountsAndOrderNumbersCount(t *testing.T) {
	m := matcher(t, tape.Ignore{})
	for _, text := range []string{
		`{"amount":49.9§}`, `{"amount":176722560§}`, `{"order":"176722560§"}`, `{"id":§}`, `{"big":900719925474099§}`,
		`{"refund_request_id":"R-104§"}`, `{"call_id":"§","type":"phone"}`, `{"to":"` + event.PlaceholderPrefix + `00000000000§"}`,
		"INV-2026-01-1§", "2026-01-15-00§", "order 2026011§", "at 14:0§", "March §", "req_104§", "call_customer_support_v§",
		"May 1§ units", "version 1.10.202§.1x", "shop:808§", "on 2026-01-15 1§ items", `["\xff§"]`,
	} {
		if a := m.Text(strings.Replace(text, "§", "2", 1)); a == m.Text(strings.Replace(text, "§", "3", 1)) {
			t.Errorf("%s is taken for %s", text, a)
		}
	}
}

func TestExplainGivesARuleThatWorks(t *testing.T) {
	prompt := func(text string) *event.Request {
		return Post(`{"messages":[{"content":` + strconv.Quote(text) + `}]}`)
	}
	for _, c := range []struct {
		a, b        *event.Request
		where, rule string
	}{
		{Post(`{"items":[{"n":1}]}`), Post(`{"items":[{"n":2}]}`), "body.items.0.n", `ignore: {fields: ['items.*.n']}`},
		{Post(`{"b":1}`), Post(`{"a":1,"b":1}`), "body.a", `ignore: {fields: ['a']}`},
		{Post(`{"a":[1]}`), Post(`{"a":[1,2]}`), "body.a.1", `ignore: {fields: ['a.1']}`},
		{Post(`{"args":"{\"n\":1}"}`), Post(`{"args":"{\"n\":2}"}`), "body.args.n", `ignore: {fields: ['args.n']}`},
		{prompt("Help.\nIt's host (web-1) here."), prompt("Help.\nIt's host (db-22) here."), "body.messages.0.content", `ignore: {patterns: ['It''s host \S+']}`},
		{prompt("Mood: very good\nGo."), prompt("Mood: bad\nGo."), "body.messages.0.content", `ignore: {patterns: ['Mood: .+']}`},
		{Request("GET /a?v=1", ""), Request("GET /a?v=2", ""), "query.v", `ignore: {query: ['v']}`},
		{Request("GET /jobs/x1/log", ""), Request("GET /jobs/y2/log", ""), "path", `ignore: {patterns: ['/jobs/[^/]+']}`},
	} {
		got := matcher(t, tape.Ignore{}).Explain(c.a, c.b)
		if got.Where != c.where || got.Rule != c.rule {
			t.Errorf("got %+v, want %s and %s", got, c.where, c.rule)
		}
		var config struct{ Ignore tape.Ignore }
		Check(t, yaml.Unmarshal([]byte(got.Rule), &config))
		if m := matcher(t, config.Ignore); m.Canonical(c.a) != m.Canonical(c.b) {
			t.Errorf("%s does not accept the difference", got.Rule)
		}
	}
}

func TestExplainIsShort(t *testing.T) {
	long := strings.Repeat("Some words. ", 500)
	for _, c := range [][3]string{
		{`{"amount":49.99}`, `{"amount":4}`, "- \"49.99\"\n+ \"4\""},
		{long + "Be kind. " + long, long + "Be curt. " + long,
			`- "…e words. Some words. Be kind. Some words. Some words. Some w…"` + "\n" +
				`+ "…e words. Some words. Be curt. Some words. Some words. Some w…"`},
	} {
		if got := matcher(t, tape.Ignore{}).Explain(Post(c[0]), Post(c[1])).Diff; got != c[2] {
			t.Errorf("got\n%s\nwant\n%s", got, c[2])
		}
	}
}

func TestIndex(t *testing.T) {
	made := new(Builder)
	for _, body := range []string{"poll", "poll", uuidA, uuidB, `{"order":"A1"}`, `{"mail":"ann"}`} {
		made.Call("", Post(body), Reply(200))
	}
	made.Call("", Request("POST https://otel/v1/traces", ""), Reply(200))
	index := NewIndex(matcher(t, tape.Ignore{}), event.Exchanges(made.Events))
	var got []int
	for _, body := range []string{"poll", uuidB, "poll", uuidB, "poll", uuidA} {
		if x, ok := index.Take(Post(body)); ok {
			got = append(got, x.N)
		}
	}
	for _, x := range index.Unplayed() {
		got = append(got, -x.N)
	}
	if diff := cmp.Diff([]int{1, 7, 3, 5, -9, -11}, got); diff != "" {
		t.Error(diff)
	}
	if x := index.Nearest(Post(`{"mail":"bob"}`)); x.N != 11 {
		t.Errorf("nearest = %d", x.N)
	}
}

func TestConcurrentCallsEachGetTheirOwnReply(t *testing.T) {
	made := new(Builder)
	for range 50 {
		made.Call("", Post(uuidA), Reply(200))
	}
	index := NewIndex(matcher(t, tape.Ignore{}), event.Exchanges(made.Events))
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() { index.Take(Post([]string{uuidA, uuidB}[i%2])) })
	}
	if group.Wait(); len(index.Unplayed()) != 0 {
		t.Errorf("%d calls are unplayed", len(index.Unplayed()))
	}
}

func TestDiff(t *testing.T) {
	get := func(path string) *event.Request { return Request("GET https://shop/"+path, "") }
	chat := func() *event.Request { return Request("POST "+ChatURL, Conversation("", "", 1)) }
	a := new(Builder).Call("", get("late"), Reply(200)).Call("", chat(), Reply(200, ChatAnswer)).Call("", get("gone"), Reply(200)).
		Call("", Post(`{"n":1}`), Reply(201)).Call("", get("stock"), Reply(200, `{"left":1}`))
	b := new(Builder).Call("", chat(), Reply(200, strings.Replace(ChatAnswer, "chatcmpl-1", "other", 1))).Call("", get("new"), Reply(200)).
		Call("", Post(`{"n":2}`), Reply(500)).Call("", get("stock"), Reply(200, `{"left":0}`)).Call("", get("late"), Reply(200))
	var got []string
	for _, d := range Diff(&a.Tape, &b.Tape) {
		row := fmt.Sprint(d.Change, " ", d.Name, " ", d.A, d.B, d.Moved)
		for _, mismatch := range []*Mismatch{d.Request, d.Reply} {
			if mismatch != nil {
				row += " " + mismatch.Where
			}
		}
		got = append(got, row)
	}
	if diff := cmp.Diff([]string{
		"same GET /late 1 9 true", "same gpt-5 3 1 false", "only-a GET /gone 5 0 false", "only-b GET /new 0 3 false",
		"changed POST /refunds 7 5 false body.n status", "changed GET /stock 9 7 false body.left",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(`{"a":["{\"b\":\"x 2026-01-15\"}"]}`, `{"a":[1],"a":2}`)
	f.Fuzz(func(t *testing.T, x, y string) {
		m := matcher(t, tape.Ignore{Fields: []string{"*.c"}})
		for _, pair := range [][2]*event.Request{{Post(x), Post(y)}, {Request("GET /?"+x, ""), Request("GET /?"+y, "")}} {
			classify.NewDescriber(tape.Rules{}).Request(pair[0])
			if same := m.Canonical(pair[0]) == m.Canonical(pair[1]); same != (m.Explain(pair[0], pair[1]) == Mismatch{}) {
				t.Fatalf("Explain disagrees with Canonical on %q and %q", x, y)
			}
		}
	})
}

func BenchmarkCanonical(b *testing.B) {
	m, q := matcher(b, tape.Ignore{}), UsualCall().Events[0].Request
	for b.Loop() {
		m.Canonical(q)
	}
}

func TestMatchingTellsAServicesValuesApartButNotTheAgents(t *testing.T) {
	m := matcher(t, tape.Ignore{})
	redactor, err := redact.New(tape.Rules{Redact: []string{"ann|bob|cyd|dee"}}, nil)
	Check(t, err)
	calls := new(Builder).Call("", Request("GET /users/ann", ""), Reply(200, "cyd")).
		Call("", Request("GET /users/bob", ""), Reply(200, "dee"))
	redactor.Tape(&calls.Tape)
	x := event.Exchanges(calls.Events)
	if m.Canonical(x[0].Request) != m.Canonical(x[1].Request) {
		t.Error("the agent's own values do not match")
	}
	if a, b := string(x[0].Reply.Body()), string(x[1].Reply.Body()); !event.IsPlaceholder(a) || m.Text(a) == m.Text(b) {
		t.Errorf("a service's values became %q and %q, which match", a, b)
	}
}
