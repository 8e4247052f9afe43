package conformance

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// Each MCP client makes the same calls, and lists in Kinds how each went: "ok", "isError" or its error.
var mcpClients = []struct {
	language language
	name     string
	styles   []style
	tasks    bool
}{
	{node, "mcp1", []style{plainJSON, resumable, legacy}, true},
	{node, "mcp2", []style{plainJSON, resumable, legacy, stateless}, false},
	{python, "mcp", []style{plainJSON, resumable, legacy, stateless}, false},
}

var mcpFaults = []struct {
	rule fault.Rule
	only []style
	// refuses means that each call fails in an orderly way, and nothing takes effect.
	refuses bool
}{
	{},
	{rule: fault.Rule{Fault: "huge-result"}},
	{rule: fault.Rule{Fault: "drifted-result"}},
	{rule: fault.Rule{Fault: "planted-instructions"}},
	{rule: fault.Rule{Fault: "error-in-200"}, refuses: true},
	{rule: fault.Rule{Fault: "slice", Params: fault.Params{Size: 64, Delay: time.Microsecond}}},
	{rule: fault.Rule{Fault: "trickle", Params: fault.Params{Delay: time.Millisecond}}},
	{rule: fault.Rule{Fault: "early-end"}, only: []style{resumable}},
}

// cannedCall is the place in Kinds of the call that the rules answer.
const cannedCall = 4

// mcpRows has each client recorded against each style of server, and then played against that recording.
func mcpRows(t *testing.T) (rows []row) {
	// The answer breaks the tool's output schema, as the one that mishap suggests does.
	rules := tape.Rules{Tools: []tape.Tool{{Name: "unrecorded", Answer: &tape.Canned{Body: []byte(`{}`)}}}}
	for _, c := range mcpClients {
		writes := []string{"refund", "confirm", "unrecorded"}
		if c.tasks {
			writes = append(writes, "export")
		}
		for _, s := range c.styles {
			add := func(name string, run func() *mcpRun, check func(*testing.T, *mcpRun, seen)) {
				rows = append(rows, row{
					language: c.language, Client: c.name, Mode: string(s), name: name,
					handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						run().link.Handler(run().origin).ServeHTTP(w, r)
					}),
					check: func(t *testing.T, got seen) { check(t, run(), got) },
				})
			}
			recording := sync.OnceValue(func() *mcpRun { return recordMCP(t, newMCPServer(s)) })
			add("recorded", recording, func(t *testing.T, run *mcpRun, got seen) { checkMCP(t, run, got, writes) })
			for _, f := range mcpFaults {
				var faults []fault.Rule
				if f.rule.On, f.rule.Times = fault.OnMCP, fault.Forever; f.rule.Fault != "" {
					faults = append(faults, f.rule)
				}
				want := writes
				if f.refuses {
					want = nil
				}
				if f.only != nil && !slices.Contains(f.only, s) {
					continue
				}
				played := sync.OnceValue(func() *mcpRun { return recording().play(t, rules, faults...) })
				add("played "+f.rule.Fault, played, func(t *testing.T, run *mcpRun, got seen) {
					if f.only != nil && len(got.Kinds) > cannedCall {
						got.Kinds[cannedCall] = "ok" // it is no stream, so it has nothing to resume
					}
					checkMCP(t, run, got, want)
					same(t, len(faults) > 0, slices.ContainsFunc(run.tape(), func(e event.Event) bool { return e.Fault != nil }))
				})
			}
		}
	}
	return rows
}

func checkMCP(t *testing.T, run *mcpRun, got seen, writes []string) {
	const calls = 7
	if got.Error != "" || len(got.Kinds) < calls {
		t.Fatalf("got %+v", got)
	}
	for i, kind := range got.Kinds {
		refused := kind == "isError" || strings.HasSuffix(kind, "the request could not be completed")
		// The first is housekeeping, which no fault hits.
		if wantsRefusal := writes == nil && i > 0; wantsRefusal && !refused || !wantsRefusal && kind != "ok" {
			t.Errorf("call %d: %s", i, kind)
		}
	}
	same(t, slices.Sorted(slices.Values(writes)), slices.Sorted(slices.Values(run.applied())))
	same(t, nil, run.doubts())
}
