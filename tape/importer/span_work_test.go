package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

// under is a span beneath another, or beneath none if that is 0. It has failed if it names an exception.
func under(parent, id int, lines string) string {
	more := fmt.Sprintf(`"parentSpanId":"%d",`, parent)
	if strings.Contains(lines, "exception.") {
		more += `"status":{"code":2},`
	}
	return spanAt(id, "t", more, lines)
}

const (
	refunding = "gen_ai.tool.name refund\ngen_ai.tool.call.arguments {\"order\":\"A100\"}\n"
	posting   = "http.request.method POST\nurl.full https://shop.test/refunds\n"
	created   = "http.response.status_code 201\n"
	timedOut  = "http.response.status_code 504\n"
	keyed     = "http.request.header.idempotency-key [\"refund-A100\"]\n"
	inserting = "db.system postgresql\ndb.statement INSERT INTO credits (order_id) VALUES ($1)\n"
	steering  = "db.system postgresql\ndb.statement "
)

func TestWhatAToolDidBeneathItsSpan(t *testing.T) {
	for _, c := range []struct {
		name    string
		beneath []string
		want    string
	}{
		{"nothing", nil, "refund applied, ?traced-call"},
		{"a request", []string{posting + created}, "POST /refunds applied"},
		{"a retry", []string{posting + timedOut, posting + created}, "POST /refunds failed unknown, POST /refunds applied, ?maybe-twice"},
		{"a retry that shows its key", []string{posting + keyed + timedOut, posting + keyed + created},
			"POST /refunds failed unknown, POST /refunds applied"},
		{"a retry of what was never sent", []string{posting + "exception.message connect ECONNREFUSED", posting + created},
			"POST /refunds failed, POST /refunds applied"},
		{"an export of spans", []string{"http.method POST\nhttp.url https://otel.test/v1/traces\nhttp.status_code 200"}, "refund applied, telemetry, ?traced-call"},
		{"a row", []string{inserting, steering + "COMMIT"}, "INSERT credits applied"},
		{"a row that is rolled back", []string{steering + "BEGIN", inserting, steering + "ROLLBACK"}, "INSERT credits"},
		{"a row that is refused", []string{inserting + "exception.message duplicate key", inserting}, "INSERT credits failed, INSERT credits applied"},
		{"a commit that is cut off", []string{inserting, steering + "COMMIT\nexception.message connection reset", inserting, steering + "COMMIT"},
			"INSERT credits failed unknown, INSERT credits applied, ?maybe-twice"},
	} {
		spans := []string{under(0, 1, refunding)}
		for i, lines := range c.beneath {
			spans = append(spans, under(1, i+2, lines))
		}
		if got := outline(load(t, export(spans...))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAModelsRequestsAreItsAttempts(t *testing.T) {
	const asking = "http.method POST\nhttp.url " + chatURL + "\nhttp.status_code "
	got := outline(load(t, export(under(0, 1, "gen_ai.operation.name chat"), under(1, 2, asking+"500"), under(1, 3, asking+"200"))))
	if got != "model failed, model" {
		t.Errorf("got %s", got)
	}
}

func TestAnotherProcessThatTakesOverIsARestartOnlyIfTheFirstIsGone(t *testing.T) {
	from := func(pid string, spans ...string) string {
		return `{"resourceSpans":[{"resource":{"attributes":` + pairs("service.name agent\nprocess.pid "+pid) +
			`},"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + "]}]}]}\n"
	}
	const session = "session.id s\n"
	file := from("1", spanAt(1, "t", "", session+refunding)) + from("2", spanAt(2, "u", "", session+refunding))
	for more, restarts := range map[string]bool{"": true, from("1", spanAt(3, "v", "", "gen_ai.operation.name chat")): false} {
		if got := slices.ContainsFunc(load(t, file+more).Events, func(e event.Event) bool { return e.Exit != nil }); got != restarts {
			t.Errorf("with %q, a crash is %v", more, got)
		}
	}
}
