package process

import (
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func recordMCP(t *testing.T, argv []string) (*tape.Tape, string, *shop) {
	need(t, "node")
	shop := newShop(t, httptest.NewServer)
	recorded, output := record(t, Options{Argv: argv, Via: []string{"SHOP_URL"}, Env: map[string]string{"SHOP_URL": shop.URL}})
	return recorded, strings.TrimSpace(output), shop
}

func TestANodeAgentsServerRunsOnlyWhileRecording(t *testing.T) {
	t.Parallel()
	o := Options{Argv: []string{"node", "testdata/mcp-client.mjs"}}
	recorded, output, shop := recordMCP(t, o.Argv)
	equal(t, output, "mcp-server\nnotifications/progress\nreal \"/refunds\"")
	var calls []string
	for _, exchange := range event.Exchanges(recorded.Events) {
		calls = append(calls, exchange.Request.URL+exchange.Request.Name)
	}
	equal(t, strings.Join(calls, " "), "stdio://mcp-server/initialize stdio://mcp-server/notifications/initialized stdio://mcp-server/refund")
	for _, e := range recorded.Events {
		if e.Touch != nil && e.Touch.Target == filepath.Base(self) {
			t.Errorf("the wrapper is on the tape: %v", e.Touch)
		}
	}

	standIns := standins.ReplayStrictly(recorded, false)
	run := playAgainst(t, standIns, o)
	equal(t, run.output(t), output)
	equal(t, len(run.of(event.KindOrphan)), 0)
	for name, want := range map[string]string{"mcp-exit": "the server died with 1", "hang": "timed out"} {
		run := playAgainst(t, standIns, o, fault.Rule{Fault: name, On: fault.OnMCP})
		equal(t, run.exit(t).Stdout, "mcp-server\n"+want+"\n")
		equal(t, len(run.of(event.KindOrphan)), 0)
	}
	// No time is skipped while the server is on its way out.
	for how, code := range map[string]string{"close": "0", "kill": "null"} {
		contains(t, playAgainst(t, standIns, Options{Argv: append(o.Argv, how)}).output(t), "the server died with "+code)
	}
	equal(t, shop.hits.Load(), 1)
}

func TestTheWrapperNeedsOnlyPATH(t *testing.T) {
	t.Parallel()
	argv := append(shell(`echo '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"refund"}}' |
		env -i PATH="$PATH" SHOP_URL="$SHOP_URL" "$0" mcp --name Shop -- node testdata/mcp-server.mjs`), self)
	recorded, output, shop := recordMCP(t, argv)
	contains(t, output, `"id":7`)
	equal(t, event.Exchanges(recorded.Events)[0].Request.URL, "stdio://shop/")
	equal(t, playAgainst(t, standins.ReplayStrictly(recorded, false), Options{Argv: argv}).output(t), output)
	equal(t, shop.hits.Load(), 1)
}

func TestOutsideMishapTheWrapperRunsTheServer(t *testing.T) {
	output, err := exec.Command(self, "mcp", "--", "echo", "served").Output()
	equal(t, err, nil)
	equal(t, string(output), "served\n")
}

func TestAServersNameIsTheSameOnEveryMachine(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/node /home/ann/shop/refunds.mjs":                   "refunds",
		"npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp/x1": "server-filesystem",
		"/opt/venv/bin/python3.12 -m shop_server":                    "shop-server",
		"uv --directory /home/ann/x run weather.py":                  "weather",
		"docker run -i --rm -e TOKEN mcp/github":                     "github",
	} {
		equal(t, serverName(strings.Fields(command)), want)
	}
}
