package touch

import (
	"fmt"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// runWriting is a run in which the model looks an order up and then credits it. The values are written before
// the first answer, during each of the two tool calls, and at the end. An empty text stands for no write.
func runWriting(table string, values [4]string) (events []event.Event) {
	answers := []event.Answer{
		{Calls: []event.ToolCall{{ID: "call_01", Name: "get_order", Arguments: `{"order":"A100"}`}}},
		{Calls: []event.ToolCall{{ID: "call_02", Name: "queue_credit", Arguments: `{"order":"A100","n":2}`}}},
		{Text: `{"grade":"urgent"}`},
	}
	results := ""
	for i, written := range values {
		if written != "" {
			events = append(events, event.Event{Request: &event.Request{
				Table: table, Body: []byte(`{"sql":"the same","values":` + written + `}`),
			}})
		}
		if i == len(answers) {
			break
		}
		events = append(events, event.Event{Request: &event.Request{
			Peer: event.Model, URL: "https://model.test/v1/chat/completions",
			Body: []byte(`{"model":"m","user":"` + results + `","messages":[{"role":"user","content":"Please credit my order"}]}`),
		}}, event.Event{Reply: &event.Reply{Answer: &answers[i]}})
		results += fmt.Sprintf(" call_%02d", i+1)
	}
	for i := range events {
		events[i].N = i + 1
	}
	return events
}

func TestAnSQLiteRowThatIsCommittedAfterItsToolIsStillAnEffect(t *testing.T) {
	const all, some = `{"order":"A100","n":2}`, `{"order":"A100"}`
	for values, want := range map[[4]string]Table{
		{3: all}:          {Effects: true},
		{3: some}:         {Effects: true, Unsure: true},
		{0: some, 3: all}: {},
		{3: `{"ms":17}`}:  {},
	} {
		events := runWriting("shop.db:credits", values)
		for _, e := range events {
			if e.Request != nil && e.Request.Table != "" {
				e.Request.Wire, e.Request.Resource = event.SQLiteWire, "shop.db"
			}
		}
		if got := Tables(events, tape.Rules{})[0]; got.Effects != want.Effects || got.Unsure != want.Unsure {
			t.Errorf("%q: got %+v", values, got)
		}
	}
}

func TestTheGuessAtATable(t *testing.T) {
	const effects, bookkeeping, either = "effects", "bookkeeping", "either"
	const order = `{"order":"A100"}`
	for _, c := range []struct {
		table  string
		values [4]string
		rules  tape.Rules
		want   string
	}{
		{table: "wallets", values: [4]string{2: order}, want: effects},
		{table: "wallets", values: [4]string{2: `{"n":2}`}, want: effects},
		{table: "wallets", values: [4]string{2: `{"id":"call_02","order":"A100"}`}, want: effects},
		{table: "wallets", values: [4]string{2: `{"step":2}`}, want: either},
		{table: "wallets", values: [4]string{0: order, 2: order}, want: either},
		{table: "tickets", values: [4]string{3: `{"grade":"urgent"}`}, want: either},
		{table: "credit_queue", values: [4]string{2: order}, want: either},
		{table: "journal_entries", values: [4]string{2: order}, want: either},
		{table: "audit_log", values: [4]string{0: order, 2: order}, want: bookkeeping},
		{table: "done", values: [4]string{2: `{"key":"A100"}`}, want: bookkeeping},
		{table: "runs", values: [4]string{0: order, 3: order}, want: bookkeeping},
		{table: "runs", values: [4]string{order, order, order}, want: bookkeeping},
		{table: "steps", values: [4]string{1: `{"t":"get_order","o":"A100"}`, 2: `{"t":"queue_credit"}`}, want: bookkeeping},
		{table: "threads", values: [4]string{2: `{"m":[{"text":"Please credit my order"}],"o":"A100"}`}, want: bookkeeping},
		{table: "a.wallets", values: [4]string{2: order}, rules: tape.Rules{Bookkeeping: []string{"a.*"}}, want: bookkeeping},
		{table: "audit_log", values: [4]string{0: order}, rules: tape.Rules{Effects: []string{"audit_log"}}, want: effects},
	} {
		table, got := Tables(runWriting(c.table, c.values), c.rules)[0], bookkeeping
		if table.Guess() != nil {
			got = either
		} else if table.Effects {
			got = effects
		}
		if got != c.want {
			t.Errorf("%s with %q is taken for %s, want %s", c.table, c.values, got, c.want)
		}
	}
}
