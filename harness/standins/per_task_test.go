package standins

import (
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestACopyRenamesTheIDsThatTheModelPassesOn(t *testing.T) {
	call := func(n int, peer event.Peer, url string, reply event.Reply) []event.Event {
		return []event.Event{
			{N: n, Kind: event.KindRequest, Request: &event.Request{Peer: peer, URL: url}},
			{N: n + 1, Kind: event.KindReply, Call: n, Reply: &reply},
		}
	}
	order := event.Reply{Chunks: []event.Chunk{{Data: []byte(`{"charge":"ch_1a","account":"acct_2b"}`)}}}
	decision := event.Reply{Answer: &event.Answer{Calls: []event.ToolCall{{Arguments: `{"charge":"ch_1a"}`}}}}
	var events []event.Event
	events = append(events, call(1, event.Tool, "http://shop/orders/1042", order)...)
	events = append(events, call(3, event.Model, "http://model/", decision)...)
	events = append(events, call(5, event.Tool, "http://shop/acct_2b/refunds/ch_1a", event.Reply{})...)

	copies, err := (&Set{Header: tape.Header{Recording: events}}).PerTask("1042")
	if err != nil {
		t.Fatal(err)
	}
	const want = "730000007 ch_1atk0000007 acct_2b" // the account may come from the agent's own settings
	if got := copies.renamer(runner.Task{ID: "tk0000007", Alias: "730000007"}).text("1042 ch_1a acct_2b"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
