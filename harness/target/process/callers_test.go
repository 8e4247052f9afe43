package process

import (
	"testing"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
)

func TestCallersAreStillOnlyWithNoByteOnItsWay(t *testing.T) {
	type counts = map[string]gateway.Counts
	for name, c := range map[string]struct {
		service counts
		flow    gateway.Flow
		waiting int
	}{
		"half an answer, all read":   {counts{"1": {Received: 90, Sent: 10}}, gateway.Still, 1},
		"some of the request unread": {counts{"1": {Received: 80, Sent: 10}}, gateway.Outbound, 0},
		"some of the answer unread":  {counts{"1": {Received: 90, Sent: 20}}, gateway.Inbound, 0},
		"the service is closing":     {counts{"1": {Received: 90, Sent: 10, Ending: true}}, gateway.Inbound, 0},
		"the service has closed":     {counts{}, gateway.Inbound, 0},
		"another caller has closed":  {counts{"1": {Received: 90, Sent: 10}, "2": {}}, gateway.Outbound, 0},
	} {
		all := callers{conns: map[string]*callerConn{"1": {written: 90, read: 10, reading: true}}}
		if flow, waiting := all.flow(c.service); flow != c.flow || waiting != c.waiting {
			t.Errorf("%s: got %v with %d waiting, want %v with %d", name, flow, waiting, c.flow, c.waiting)
		}
	}
}
