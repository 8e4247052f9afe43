package match

import (
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func TestArgumentsAreTheSameInEveryProtocol(t *testing.T) {
	const arguments = `{"order":"A100","note":"sorry"}`
	rule := &tape.Tool{Identity: []string{"order"}}
	want := Values{{"body.order", "order", "A100"}, {"body.note", "note", "sorry"}}
	for name, request := range map[string]*event.Request{
		"JSON": Post(arguments),
		"form": Post("order=A100&note=sorry"),
		"MCP":  Post(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"f","arguments":` + arguments + `}}`),
		"SQL":  {Peer: event.Tool, Wire: "sql", Name: "INSERT refunds", Body: []byte(arguments)},
	} {
		new(Builder).Call("", request, Reply(200))
		got := slices.DeleteFunc(SentValues(request), func(v Value) bool { return v.Place == "path" })
		if !slices.Equal(got, want) {
			t.Errorf("%s: the values are %v", name, got)
		}
		if identity, found := Identity(request, rule); !found || identity != "\x00A100" {
			t.Errorf("%s: the identity is %q", name, identity)
		}
	}
}

func TestFieldsIncludeWhatHoldsAValue(t *testing.T) {
	got := Fields(Request("POST https://shop/refunds?page=1", `{"items":[{"sku":"a"}],"order":1}`))
	if want := []string{"items", "items.0", "items.0.sku", "order"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
