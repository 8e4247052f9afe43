package process

import (
	"io"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// clients each print the body of the URL that is added to their command.
var clients = map[string][]string{
	"curl":   {"curl", "-sS"},
	"python": {"python3", "-c", "import sys, urllib.request as u; sys.stdout.write(u.urlopen(sys.argv[1]).read().decode())"},
	"fetch":  {"node", "-e", "fetch(process.argv[1]).then((r) => r.text()).then((text) => process.stdout.write(text))"},
	"http":   {"node", "-e", "const u = new URL(process.argv[1]); require(u.protocol.slice(0, -1)).get(u, (r) => r.pipe(process.stdout))"},
	"ruby":   {"ruby", "-rnet/http", "-e", "print Net::HTTP.get(URI(ARGV[0]))"},
	"go":     {self, "get"},
}

// fetchAll runs a client on each URL in turn. The URLs are shell words.
func fetchAll(t *testing.T, client string, urls string) []string {
	need(t, clients[client][0])
	return append(shell(`for url in `+urls+`; do "$0" "$@" "$url" || exit; done`), clients[client]...)
}

func TestEveryClientReachesTheStandInsByEveryWay(t *testing.T) {
	needOwnNetwork(t)
	for client := range clients {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			run := play(t, Options{
				Argv: fetchAll(t, client, `"$SHOP_URL/a?b=c" https://fixed.test/x http://fixed.test:8080/y`),
				Env:  map[string]string{"NO_PROXY": "*", "no_proxy": "fixed.test"},
			})
			equal(t, run.output(t), "https://shop.test/a?b=c\nhttps://fixed.test/x\nhttp://fixed.test:8080/y")
		})
	}
}

func TestARecordingOverHTTPSReplaysWithoutItsService(t *testing.T) {
	for _, client := range []string{"curl", "python", "fetch", "http"} { // Go and Ruby send nothing for loopback to a proxy
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			shop := newShop(t, httptest.NewTLSServer)
			argv := fetchAll(t, client, `"$SHOP_URL/orders" `+shop.URL+"/fixed")
			recorded, output := record(t, Options{Argv: argv, Via: []string{"SHOP_URL"}, Env: map[string]string{"SHOP_URL": shop.URL + "/v2"}})
			equal(t, output, "real \"/v2/orders\"\nreal \"/fixed\"\n")

			equal(t, playAgainst(t, standins.ReplayStrictly(recorded, false), Options{Argv: argv}).output(t)+"\n", output)
			equal(t, shop.hits.Load(), 2)
		})
	}
}

func TestOfflineAnAgentThatBypassesTheProxyReachesNothing(t *testing.T) {
	need(t, "curl")
	shop := newShop(t, httptest.NewServer)
	o := Options{Argv: []string{"curl", "-s", "--noproxy", "*", shop.URL}}
	const couldNotConnect = 7
	equal(t, play(t, o).exit(t).Code, couldNotConnect)
	equal(t, shop.hits.Load(), 0)

	o.Network = true
	equal(t, play(t, o).output(t), `real "/"`)
}

func TestALiveServiceIsReallyCalledAndMeetsFaults(t *testing.T) {
	need(t, "curl")
	shop := newShop(t, httptest.NewServer)
	run := playWith(t, shopHeader, Options{
		Argv: shell(`curl -s "$FAKE/a"; curl -s "$FAKE/b"; curl -s "$OPENAI_BASE_URL/models"`), Live: []string{"FAKE"},
		Env: map[string]string{"FAKE": shop.URL, "OPENAI_BASE_URL": shop.URL + "/v1"},
	}, fault.Rule{Fault: "refuse", On: fault.OnCall})
	equal(t, run.output(t), "real \"/b\"\n"+shop.URL+"/v1/models")
	equal(t, shop.hits.Load(), 1)
}

func TestALiveDatabaseIsReachedAsPlainTCP(t *testing.T) {
	need(t, "python3")
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = database.Close() })
	go func() {
		if conn, err := database.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			_ = conn.Close()
		}
	}()
	run := play(t, Options{Live: []string{"DB"}, Env: map[string]string{"DB": "mysql://ann:s3cret-pa55word@" + database.Addr().String() + "/shop"}, Argv: []string{"python3", "-c", `
import os, socket, urllib.parse
u = urllib.parse.urlparse(os.environ["DB"])
s = socket.create_connection((u.hostname, u.port))
s.sendall(f"{len(u.password)} {u.path}".encode()); s.shutdown(socket.SHUT_WR)
print(s.makefile().read())`}})
	equal(t, run.output(t), "15 /shop")
}

func TestWhatCannotBeCarriedIsRefusedByName(t *testing.T) {
	need(t, "curl", "python3", "node")
	needOwnNetwork(t)
	raw := func(code string) []string {
		const withoutTheShim = "-E"
		return []string{"python3", withoutTheShim, "-c", `
import os, socket, ssl
s = socket.create_connection(("127.0.0.1", int(os.environ["MISHAP_URL"].split(":")[2])))
` + code}
	}
	const connect = `s.sendall(b"CONNECT shop.test:443 HTTP/1.1\r\n\r\n"); s.recv(99); `
	for name, argv := range map[string][]string{
		"WebSocket":       shell(`curl -s -H 'Connection: Upgrade' -H 'Upgrade: websocket' https://shop.test/live`),
		"WebSocket to":    {"node", "-e", `https.request({ host: 'shop.test', createConnection: (o) => tls.connect(o), headers: { Upgrade: 'websocket' } }, () => process.exit()).end()`},
		"HTTP/2 in the":   shell(`curl -s --noproxy '*' --http2-prior-knowledge "$SHOP_URL"`),
		"gRPC or another": raw(connect + `c = ssl.create_default_context(); c.set_alpn_protocols(["h2"]); c.wrap_socket(s, server_hostname="shop.test")`),
		"certificate":     raw(connect + `ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(s, server_hostname="shop.test")`),
		"SSH":             shell(`curl -s https://shop.test:22`),
		"malformed HTTP":  raw(`s.sendall(b"hello there\r\n\r\n"); s.recv(99)`),
		"MISHAP_URL":      shell(`curl -s "$MISHAP_URL/points/x"`),
		"cannot be read":  shell(`curl -s -d '{' "$MISHAP_URL/report"`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			argv = append(shell(`"$0" "$@"; curl -s "$SHOP_URL"`), argv...)
			contains(t, play(t, Options{Argv: argv}).doubts(), name)
		})
	}
}

func TestAnAgentIsKilledAtItsPointAndResumesWithItsState(t *testing.T) {
	need(t, "curl")
	run := play(t, Options{
		Setup:  shell(`echo setup > {run_dir}/log`),
		Argv:   shell(`echo "$SHOP_URL" > "$STATE/url"; echo first >> "$STATE/log"; curl -s -X POST "$MISHAP_URL/point/saved"; echo survived >> "$STATE/log"`),
		Resume: shell(`echo resumed >> "$MISHAP_RUN_DIR/log"; curl -s -d '{"name":"checkpoint"}' "$MISHAP_URL/report"; curl -s "$(cat "$STATE/url")/x"`),
		Check:  shell(`cat "$STATE/log"; exit 1`),
		Env:    map[string]string{"STATE": "{run_dir}"},
	}, fault.Rule{Fault: "kill", On: fault.OnPoint})
	equal(t, run.output(t), "https://shop.test/x")
	equal(t, run.of(event.KindPoint)[0].Point.Name, "saved")
	equal(t, run.of(event.KindReport)[0].Report.Name, event.Checkpoint)
	equal(t, *run.of(event.KindCheck)[0].Check, event.Check{Output: "setup\nfirst\nresumed"})
}

func TestAThousandConnectionsAreServed(t *testing.T) {
	need(t, "node")
	run := play(t, Options{Argv: []string{"node", "-e", `
		for (let i = 0; i < 1000; i++) require('http').get(process.env.SHOP_URL + '/' + i, { agent: false }, (r) => r.resume());`}})
	equal(t, run.output(t), "")
	equal(t, len(run.of(event.KindReply)), 1000)
}
