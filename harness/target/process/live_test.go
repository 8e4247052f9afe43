package process

import (
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// insertTwice is an agent that uses the service in DB, makes a call, and uses it twice more.
var insertTwice = []string{"python3", "-c", `
import os, socket, urllib.request
def insert():
    try:
        s = socket.create_connection(os.environ["DB"].rsplit(":", 1))
        s.sendall(b"1\n"); print(s.recv(99).decode().strip() or "closed")
    except ConnectionResetError: print("reset")
insert(); urllib.request.urlopen(os.environ["SHOP_URL"]); insert(); insert()`}

func TestTheStoresFaultsHitALiveService(t *testing.T) {
	needSupervisor(t)
	need(t, "python3")
	const stored, reset = "stored 1", "reset"
	brief := fault.Params{Delay: time.Millisecond}
	for name, c := range map[string]struct {
		rule          fault.Rule
		second, third string
		firings       int
	}{
		"cut":             {fault.Rule{Fault: "store-down", On: fault.OnStore, For: time.Hour}, reset, reset, 2},
		"reset":           {fault.Rule{Fault: "store-down", On: fault.OnStore, Times: 1}, reset, stored, 1},
		"answer lost":     {fault.Rule{Fault: "store-down", On: fault.OnStore, Times: 1, Nth: 2}, reset, stored, 1},
		"hang":            {fault.Rule{Fault: "store-hang", Params: brief}, reset, stored, 1},
		"slow":            {fault.Rule{Fault: "latency", On: fault.OnStore, For: time.Hour, Params: brief}, stored, stored, 4},
		"for good":        {fault.Rule{Fault: "store-down", On: fault.OnStore}, stored, stored, 0},
		"for good, named": {fault.Rule{Fault: "store-down", Step: "DB"}, reset, reset, 2},
		"slow calls":      {fault.Rule{Fault: "latency", Params: brief}, stored, stored, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDatabase(t, "tcp", "127.0.0.1:0", "")
			o := Options{Argv: insertTwice, Live: []string{"DB"}, Env: map[string]string{"DB": d.Addr().String()}}
			c.rule.Then = true
			run := play(t, o, fault.Rule{Fault: "latency", On: fault.OnCall, Params: brief}, c.rule)
			equal(t, run.output(t), stored+"\n"+c.second+"\n"+c.third)
			equal(t, len(run.of(event.KindFault))-1, c.firings)
			equal(t, len(run.of(event.KindPoint)), 1)
		})
	}
}

func TestAResetReachesAGRPCClientByEveryWay(t *testing.T) {
	needSupervisor(t)
	eachGRPC(t, func(t *testing.T, s *shop, o Options) {
		o.Live = []string{"BROKER"}
		run := play(t, o, fault.Rule{Fault: "store-down", On: fault.OnStore, For: time.Hour})
		contains(t, run.exit(t).Stderr, "ECONNRESET")
		equal(t, s.hits.Load(), 0)
	})
}
