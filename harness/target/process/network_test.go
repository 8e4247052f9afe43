package process

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/tape"
)

// A database is a real service that is not HTTP. It greets, and answers each line.
type database struct {
	net.Listener
	connections atomic.Int32
}

func newDatabase(t *testing.T, network, address, greeting string) *database {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	d := &database{Listener: listener}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.connections.Add(1)
			_, _ = io.WriteString(conn, greeting)
			line, _ := bufio.NewReader(conn).ReadString('\n')
			_, _ = io.WriteString(conn, "stored "+line)
			_ = conn.Close()
		}
	}()
	return d
}

// socketFile is short enough for a socket's name.
func socketFile(t *testing.T) string {
	dir, err := os.MkdirTemp("", "db")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(realPath(dir), "db.sock")
}

// insert is an agent that sends a line to the address in DB, once it has been greeted if GREETS is set.
var insert = []string{"python3", "-c", `
import os, socket
address = os.environ["DB"]
if address[0] in "/@":
    s = socket.socket(socket.AF_UNIX); s.connect(address.replace("@", "\0"))
else:
    s = socket.create_connection(address.rsplit(":", 1))
answers = s.makefile()
if os.environ.get("GREETS"): answers.readline()
s.sendall(b"INSERT 1\n"); print(answers.readline())`}

func eachDatabase(t *testing.T, test func(*testing.T, *database, Options)) {
	needSupervisor(t)
	need(t, "python3")
	for name, c := range map[string][3]string{
		"tcp": {"tcp", "127.0.0.1:0"}, "greets": {"tcp", "127.0.0.1:0", "hello\n"},
		"unix": {"unix", socketFile(t)}, "abstract": {"unix", "@" + socketFile(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDatabase(t, c[0], c[1], c[2])
			test(t, d, Options{Argv: insert, Env: map[string]string{"DB": d.Addr().String(), "GREETS": c[2]}})
		})
	}
}

func TestOfflineADatabaseIsRefusedAndDoubted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *database, o Options) {
		equal(t, play(t, o).codes(), "refused-connection "+d.Addr().String())
		equal(t, d.connections.Load(), 0)
	})
}

func TestALiveDatabaseIsReachedByItsVariableOrItsAddress(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *database, o Options) {
		if strings.HasPrefix(d.Addr().String(), "@") && reaper.CanIsolate() {
			t.Skip("an abstract name belongs to its network namespace")
		}
		for _, entry := range []string{"DB", d.Addr().String()} {
			o.Live = []string{entry}
			equal(t, play(t, o).output(t), "stored INSERT 1")
		}
		equal(t, d.connections.Load(), 2)
	})
}

func TestARecordingPassesADatabaseOnAndNoticesIt(t *testing.T) {
	need(t, "curl")
	eachDatabase(t, func(t *testing.T, d *database, o Options) {
		o.Argv = append(shell(`"$0" "$@" && curl -so /dev/null `+newShop(t, httptest.NewServer).URL), o.Argv...)
		recorded, output := record(t, o)
		equal(t, strings.TrimSpace(output), "stored INSERT 1")
		equal(t, d.connections.Load(), 1)
		equal(t, unseen(recorded), "DB")
	})
}

func unseen(recorded *tape.Tape) (subjects string) {
	for _, group := range standins.Touches(recorded.Events, tape.Rules{}).Unseen {
		subjects += group.Subject()
	}
	return subjects
}

func touches(recorded *tape.Tape) (text string) {
	for _, e := range recorded.Events {
		if e.Touch != nil {
			text += e.Touch.String() + "\n"
		}
	}
	return text
}

func TestOfflineNoDatagramLeaves(t *testing.T) {
	needSupervisor(t)
	need(t, "python3")
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	run := play(t, Options{Argv: []string{"python3", "-c", `
import contextlib, socket, sys
address = ("127.0.0.1", int(sys.argv[1]))
for send in (lambda s: s.sendto(b"x", address), lambda s: s.sendmsg([b"x"], [], 0, address), lambda s: (s.connect(address), s.send(b"x"))):
    with contextlib.suppress(OSError): send(socket.socket(type=socket.SOCK_DGRAM))`, fmt.Sprint(server.LocalAddr().(*net.UDPAddr).Port)}})
	equal(t, run.codes(), "refused-connection "+server.LocalAddr().String())

	// Whatever had been sent would be ahead of this.
	_, _ = server.WriteTo([]byte("last"), server.LocalAddr())
	first := make([]byte, 4)
	_, _, err = server.ReadFrom(first)
	equal(t, err, nil)
	equal(t, string(first), "last")
}

func TestOfflineAnAgentCanLearnItsAddressAndRankAHostsAddresses(t *testing.T) {
	needSupervisor(t)
	need(t, "python3")
	equal(t, play(t, Options{Argv: []string{"python3", "-c", `
import socket
s = socket.socket(type=socket.SOCK_DGRAM); s.connect(("127.0.0.1", 9))
print(s.getsockname()[0], {found[4][1] for found in socket.getaddrinfo(None, 4242)})`}}).output(t), "127.0.0.1 {4242}")
}

func TestAnAgentReachesTheServerThatItWaitedFor(t *testing.T) {
	needSupervisor(t)
	need(t, "python3")
	equal(t, play(t, Options{Argv: []string{"python3", "-c", `
import socket
server = socket.socket(); server.bind(("127.0.0.1", 0))
print(socket.socket().connect_ex(server.getsockname()) != 0)
server.listen(); socket.create_connection(server.getsockname()).sendall(b"own")
print(server.accept()[0].recv(3).decode())`}}).output(t), "True\nown")
}

// directClients ignore every proxy variable. Each prints the body of the URL that is added to its command.
var directClients = map[string][]string{
	"curl": {"curl", "-sS", "--noproxy", "*"},
	"python": {"python3", "-c", `
import http.client as h, sys, urllib.parse as p
u = p.urlparse(sys.argv[1]); c = (h.HTTPSConnection if u.scheme == "https" else h.HTTPConnection)(u.netloc)
c.request("GET", u.path); sys.stdout.write(c.getresponse().read().decode())`},
	"ruby": {"ruby", "-rnet/http", "-e", `u = URI(ARGV[0]); print Net::HTTP.start(u.host, u.port, nil, use_ssl: u.scheme == "https") { _1.get(u.path).body }`},
	"go":   {"env", "HTTP_PROXY=", "HTTPS_PROXY=", "http_proxy=", "https_proxy=", self, "get"},
	"java": {"java", realPath("testdata/Get.java")},
}

func TestAClientThatIgnoresTheProxyIsRecordedAndReplayed(t *testing.T) {
	needSupervisor(t)
	for client, argv := range directClients {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			need(t, argv[0])
			plain, secure := newShop(t, httptest.NewServer), newShop(t, httptest.NewTLSServer)
			o := Options{Argv: append(shell(`"$0" "$@" `+plain.URL+`/a && "$0" "$@" "$SECURE/b"`), argv...), Env: map[string]string{"SECURE": secure.URL}}
			recorded, output := record(t, o)
			equal(t, output, "real \"/a\"\nreal \"/b\"\n")
			equal(t, unseen(recorded), "")

			equal(t, playAgainst(t, standins.ReplayStrictly(recorded, false), withEvents(o, recorded.Events)).output(t)+"\n", output)
			equal(t, plain.hits.Load()+secure.hits.Load(), 2)
		})
	}
}

func TestOfflineAClientThatIgnoresTheProxyFindsHostsByName(t *testing.T) {
	needSupervisor(t)
	needOwnNetwork(t)
	for client, argv := range directClients {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			need(t, argv[0])
			run := play(t, Options{Argv: append(shell(`"$0" "$@" https://fixed.test/x && "$0" "$@" http://other.test/y`), argv...)})
			equal(t, run.output(t), "https://fixed.test/x\nhttp://other.test/y")
		})
	}
}

func TestARecordingLeavesARequestThatNamesAnotherHostToTheAgent(t *testing.T) {
	needSupervisor(t)
	need(t, "curl")
	tunnel, other := newShop(t, httptest.NewServer), newShop(t, httptest.NewServer)
	recorded, _ := record(t, Options{Argv: shell(fmt.Sprintf(`curl -s --noproxy '*' -H 'Host: %s' %s; curl -s %[2]s`, other.Listener.Addr(), tunnel.URL))})
	equal(t, tunnel.hits.Load(), 2)
	equal(t, other.hits.Load(), 0)
	equal(t, unseen(recorded), tunnel.Listener.Addr().String())
}
