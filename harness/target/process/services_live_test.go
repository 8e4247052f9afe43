package process

import (
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestAModelBehindAnyVariableCannotBeLive(t *testing.T) {
	header := &tape.Header{Services: []tape.Service{
		{Variable: "LLM_URL", URL: "https://staging.test/v1"}, {Variable: "SHOP_URL", URL: "https://staging.test"},
	}}
	events := []event.Event{{Request: &event.Request{Peer: event.Model, URL: "https://staging.test/v1/chat/completions"}}}
	env := environment{"LLM_URL": "https://today.test/v1", "SHOP_URL": "https://staging.test"}
	for variable, refused := range map[string]bool{"LLM_URL": true, "SHOP_URL": false} {
		services, err := offlineServices(env, header, Options{Live: []string{variable}})
		if err != nil {
			t.Fatal(err)
		}
		if err := refuseLiveModel(services, header, events); (err != nil) != refused {
			t.Errorf("live: [%s] gave %v", variable, err)
		}
	}
}
