package process

import (
	"testing"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestStoreFaultsReachACommand(t *testing.T) {
	need(t, "curl")
	script := shell(`for point in 'load?site=store' 'entry?site=ledger' 'entry?site=ledger&after'; do
		curl -s -o /dev/null -w '%{http_code} ' -X POST "$MISHAP_URL/point/$point"; done`)
	for name, want := range map[string]string{
		"store-down": "503 503 204", "write-fails": "204 503 204", "write-unacknowledged": "204 204 503",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := play(t, Options{Argv: script}, fault.Rule{Fault: name})
			equal(t, run.output(t), want)
			equal(t, *run.of(event.KindPoint)[0].Point, event.Point{Site: event.LedgerWrite, Name: "entry"})
		})
	}
}

func TestAKillWaitsForAWriteAndItsReports(t *testing.T) {
	need(t, "curl")
	// The point at which it is killed never answers.
	run := play(t, Options{NoRestart: true, Argv: shell(`
		curl -s -X POST "$MISHAP_URL/write/begin"
		curl -s -m 1 -X POST "$MISHAP_URL/point/elsewhere"
		curl -s -d '{"name":"checkpoint"}' "$MISHAP_URL/report"
		curl -s -X POST "$MISHAP_URL/write/end"
		curl -s -d '{"name":"end","state":"succeeded"}' "$MISHAP_URL/report"
		curl -s "$SHOP_URL/after-its-death"`)}, fault.Rule{Fault: "kill", On: fault.OnPoint})
	equal(t, len(run.of(event.KindReport)), 1)
	equal(t, len(run.of(event.KindRequest)), 0)
	equal(t, run.of(event.KindExit)[0].Exit.Stop, event.Killed)
}

func TestAWrongStoreMessageIsADoubt(t *testing.T) {
	need(t, "curl")
	for _, path := range []string{"point/x?site=disk", "point/x?after", "point/x?site=store&after", "write/end"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			run := play(t, Options{Argv: shell(`curl -s -X POST "$MISHAP_URL/` + path + `"`)})
			equal(t, run.of(event.KindDoubt)[0].Doubt.Code, event.CodeBadReport)
		})
	}
}
