package touch

import (
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestAWorkersTalkWithItsBrokerIsNoEffect(t *testing.T) {
	delivery := &event.Delivery{Brokers: []event.Broker{{Address: "127.0.0.1:6379"}, {Address: "q.db-wal", File: true}}}
	for text, want := range map[string]int{
		"send localhost:6379, [refund, POST, send localhost:6379, ]": 0,
		"write q.db-wal, [refund, POST, write q.db-wal, ]":           0,
		"[remember, write q.db-wal, ]":                               1,
		"[refund, POST, write shop.db-wal, ]":                        1,
		"[remember, send localhost:6379, ]":                          1,
		"[refund, POST, send localhost:5432, ]":                      1,
	} {
		events, spans := story(text)
		if got := Sort(append(events, event.Event{Delivery: delivery}), spans, nil, tape.Rules{}).Doubts(); len(got) != want {
			t.Errorf("%s: got %v, want %d doubts", text, got, want)
		}
	}
}
