package process

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// newGRPC is a real service that speaks only HTTP/2, and ends each answer with gRPC's trailer.
func newGRPC(t *testing.T, secure bool) *shop {
	s := &shop{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		_, _ = io.Copy(w, r.Body)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	}))
	t.Cleanup(s.Close)
	if s.EnableHTTP2 = secure; secure {
		s.StartTLS()
		return s
	}
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	return s
}

// grpcClient calls the service in BROKER. With TUNNEL it obeys the proxy variables, as most gRPC clients do.
var grpcClient = []string{"node", "-e", `
const { BROKER, TUNNEL, SECURE, http_proxy } = process.env;
const { host, hostname, port } = new URL(BROKER.includes('//') ? BROKER : 'grpc://' + BROKER);
function call(socket) {
  if (SECURE) socket = tls.connect({ socket, ALPNProtocols: ['h2'], rejectUnauthorized: false });
  const session = http2.connect('http://' + host, { createConnection: () => socket });
  const deadline = setTimeout(() => process.exit(1), 20_000).unref();
  const stream = session.request({ ':method': 'POST', ':path': '/Queue/Poll' }).end('ping');
  stream.on('data', (data) => process.stdout.write(data)).on('trailers', (t) => console.log('', t['grpc-status']));
  stream.on('close', () => (clearTimeout(deadline), session.close()));
}
if (TUNNEL) http.request(http_proxy, { method: 'CONNECT', path: host }).on('connect', (_, socket) => call(socket)).end();
else call(net.connect(port, hostname));`}

// eachGRPC gives a test each way in which an agent can reach a gRPC service.
func eachGRPC(t *testing.T, test func(*testing.T, *shop, Options)) {
	need(t, "node")
	for name, c := range map[string]struct{ scheme, tunnel, secure string }{
		"address":               {},
		"address by proxy":      {tunnel: "1"},
		"address with TLS":      {secure: "1"},
		"address by proxy, TLS": {tunnel: "1", secure: "1"},
		"URL":                   {scheme: "http://"},
		"URL by proxy":          {scheme: "http://", tunnel: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newGRPC(t, c.secure != "")
			env := map[string]string{"BROKER": c.scheme + s.Listener.Addr().String(), "TUNNEL": c.tunnel, "SECURE": c.secure}
			test(t, s, Options{Argv: grpcClient, Env: env})
		})
	}
}

func TestGRPCReachesALiveServiceWithOrWithoutASupervisor(t *testing.T) {
	for name, support := range map[string]sandbox.Support{"this system": systemSupport(), "none": sandbox.Unsupervised()} {
		t.Run(name, func(t *testing.T) {
			withSupport(t, support)
			eachGRPC(t, func(t *testing.T, s *shop, o Options) {
				o.Live, o.Events = []string{"BROKER"}, []event.Event{{Touch: &event.Touch{Act: event.Run, Target: "node"}}}
				equal(t, play(t, o).output(t), "ping 0")
				equal(t, s.hits.Load(), 1)
			})
		})
	}
}

func TestARecordingPassesGRPCOnAndNoticesIt(t *testing.T) {
	needSupervisor(t)
	need(t, "curl")
	eachGRPC(t, func(t *testing.T, s *shop, o Options) {
		if strings.HasPrefix(o.Env["BROKER"], "http") {
			o.Live = []string{"BROKER"}
		}
		o.Argv = append(shell(`"$0" "$@" && curl -so /dev/null `+newShop(t, httptest.NewServer).URL), o.Argv...)
		recorded, output := record(t, o)
		equal(t, output, "ping 0\n")
		equal(t, s.hits.Load(), 1)
		equal(t, unseen(recorded) != "", true)
	})
}

func TestOfflineGRPCReachesNoServiceThatIsNotLive(t *testing.T) {
	needSupervisor(t)
	eachGRPC(t, func(t *testing.T, s *shop, o Options) {
		header := tape.Header{}
		if url := o.Env["BROKER"]; strings.HasPrefix(url, "http") {
			// A service with a stand-in stays out of reach even where the network is open.
			header.Services, o.Network = []tape.Service{{Variable: "BROKER", URL: url}}, true
		}
		equal(t, playWith(t, header, o).codes() != "", true)
		equal(t, s.hits.Load(), 0)
	})
}
