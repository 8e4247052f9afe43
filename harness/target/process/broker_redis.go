package process

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
)

// A privateBroker is an empty Redis server that lasts for one run.
type privateBroker struct {
	port int
	// ports are those of the brokers that it stands for, on whatever host.
	ports []string
	stop  func()
}

func findRedis() string {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func isRedisURL(value string) bool {
	scheme, _, isURL := strings.Cut(value, "://")
	return isURL && slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, scheme)
}

// redisVariables lists those that hold the URL of the Redis server at an address, as far as its port tells.
func (a *agent) redisVariables(address string) (names []string) {
	for name, value := range a.withDotenv() {
		isThere := func(socket string) bool { return addressKey(socket) == addressKey(address) }
		if isRedisURL(value) && slices.ContainsFunc(socketsOf(value), isThere) {
			names = append(names, name)
		}
	}
	return names
}

func (b *privateBroker) address() string {
	return net.JoinHostPort(loopback.String(), strconv.Itoa(b.port))
}

func (b *privateBroker) close() {
	if b != nil {
		b.stop()
	}
}

// replaces reports whether a dial is for a broker that this one stands for. A nil one stands for none.
func (b *privateBroker) replaces(dial supervisor.Dial) bool {
	return b != nil && dial.Network == "tcp" && slices.Contains(b.ports, strconv.Itoa(int(dial.Address.Port())))
}

// openBroker gives the run a broker that no other is using, and leads the agent's variables there.
func (r *run) openBroker(ctx context.Context) (err error) {
	if len(r.brokers.replaced) == 0 {
		return nil
	}
	var private *privateBroker
	for range 3 { // another run may take the port first
		if private, err = r.startRedis(ctx); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	env, moved := r.withDotenv(), environment{}
	for _, b := range r.brokers.replaced {
		if _, isSet := env[b.Variable]; !isSet && mayRedirect(b.Variable, env) {
			moved[b.Variable] = "redis://" + private.address()
		}
		for _, address := range append(socketsOf(env[b.Variable]), b.Address) {
			private.ports = append(private.ports, addressKey(address))
			for _, name := range r.redisVariables(address) {
				u, _ := url.Parse(env[name]) // it has an address
				moved[name] = (&url.URL{Scheme: "redis", Host: private.address(), Path: u.Path}).String()
			}
		}
	}
	own := r.with(strings.NewReplacer(), moved)
	own.Env = maps.Clone(own.Env)
	maps.DeleteFunc(own.Env, func(name, _ string) bool { return moved[name] != "" })
	own.addresses.live = append(slices.Clone(own.addresses.live), private.address())
	own.private = private
	r.agent = own
	return nil
}

func (r *run) startRedis(ctx context.Context) (*privateBroker, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	ready := &phraseWatch{phrase: []byte("Ready to accept connections"), seen: make(chan struct{})}
	p, err := newChild(reaper.Options{}, ready, nil)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	var output string
	go func() {
		defer close(ended)
		argv := []string{r.brokers.program, "--bind", loopback.String(), "--port", strconv.Itoa(port), "--save", ""}
		exit, err := p.runLine(running, reaper.Command{Argv: argv, Dir: r.path("tmp")}, nil)
		output = fmt.Sprint(exit.Stdout, exit.Stderr, err)
	}()
	b := &privateBroker{port: port, stop: func() { stop(); <-ended }}
	select {
	case <-ready.seen:
		return b, nil
	case <-ended:
	case <-ctx.Done():
	}
	b.stop()
	return nil, fmt.Errorf("%s did not start: %s", r.brokers.program, output)
}

// A phraseWatch closes a channel once a phrase has been written to it.
type phraseWatch struct {
	phrase, written []byte
	seen            chan struct{}
	once            sync.Once
}

func (w *phraseWatch) Write(data []byte) (int, error) {
	if w.written = append(w.written, data...); bytes.Contains(w.written, w.phrase) {
		w.once.Do(func() { close(w.seen) })
	}
	w.written = w.written[max(len(w.written)-len(w.phrase), 0):]
	return len(data), nil
}
