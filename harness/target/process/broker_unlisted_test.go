package process

import (
	"errors"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestAWorkerIsNotStartedIfItsBrokerIsListedNowhere(t *testing.T) {
	recorded := &submission{brokers: []event.Broker{{Address: "127.0.0.1:7233", Variable: "BROKER"}}}
	for name, c := range map[string]struct {
		o       Options
		refused bool
	}{
		"nowhere":         {Options{}, true},
		"an open network": {Options{Network: true}, true},
		"live":            {Options{Live: []string{"BROKER"}, Env: map[string]string{"QUEUE": runIDMark}}, false},
		"a database":      {Options{Databases: []string{"BROKER"}}, false},
	} {
		c.o.Submit = "true"
		if _, refused := errors.AsType[*UnsafeError]((&agent{Options: c.o}).planWorker(recorded)); refused != c.refused {
			t.Errorf("%s: refused is %v", name, refused)
		}
	}
}
