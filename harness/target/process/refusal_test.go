package process

import (
	"net/http/httptest"
	"testing"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestWhichRefusalsNeedNoDoubt(t *testing.T) {
	const remote, local = "192.0.2.1:5432", "127.0.0.1:5432"
	sent := func(target string) event.Touch { return event.Touch{Act: event.Send, Target: target} }
	for name, c := range map[string]struct {
		recorded        event.Touch
		baseline, later string
		want            bool
	}{
		"the same address":          {sent(remote), "", remote, true},
		"another host":              {sent(remote), "", "192.0.2.2:5432", false},
		"another port":              {sent(local), "", "127.0.0.1:5433", false},
		"loopback in another form":  {sent(local), "", "[::1]:5432", true},
		"a name for loopback":       {sent(local), "db.example:5432", "db.example:5432", false},
		"the baseline's name":       {sent(remote), "db.example:5432", "db.example:5432", true},
		"a second name":             {sent(remote), "db.example:5432", "audit.example:5432", false},
		"a name after the baseline": {sent(remote), "", "audit.example:5432", false},
		"its variable has moved":    {event.Touch{Act: event.Send, Target: local, Variable: "DB"}, "", "ci.example:5432", true},
		"nothing was sent":          {event.Touch{Act: event.Connect, Target: local}, "", local, false},
		"nothing was there":         {event.Touch{Act: event.Connect, Target: local, Unanswered: true}, "", local, true},
	} {
		a := &agent{own: environment{"DB": "postgres://ci.example/shop"}, files: new(privateFiles)}
		a.addresses = a.knownAddresses([]event.Event{{Touch: &c.recorded}})
		a.expectsRefusal(c.baseline)
		a.files.need.tried.Store(true)
		if got := a.expectsRefusal(c.later); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnIdleConnectionIsDoubtedOfflineButAFailedProbeIsNot(t *testing.T) {
	needSupervisor(t)
	need(t, "python3", "curl")
	idle, gone := newDatabase(t, "unix", socketFile(t), ""), newDatabase(t, "tcp", "127.0.0.1:0", "")
	_ = gone.Close()
	o := Options{Argv: append(shell(`"$0" "$@" && curl -so /dev/null `+newShop(t, httptest.NewServer).URL), "python3", "-c", `
import socket, sys
socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1])))
socket.socket(socket.AF_UNIX).connect_ex(sys.argv[2])`, addressKey(gone.Addr().String()), idle.Addr().String())}
	recorded, _ := record(t, o)
	equal(t, unseen(recorded), "")
	run := playAgainst(t, standins.ReplayStrictly(recorded, false), withEvents(o, recorded.Events))
	equal(t, run.codes(), "refused-connection "+idle.Addr().String())
}
