package refund_test

import (
	"context"
	"log"
	"net/http"
	"net/url"
	"os"
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/examples/openai-go/refund"
	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/reports"
)

func agent(form func(context.Context, *http.Client, string, string) (string, error)) *harness.Agent {
	return &harness.Agent{
		Tape: "testdata/refund.tape",
		Do: func(ctx context.Context, client *http.Client) error {
			_, err := form(ctx, client, "https://model.example/v1", "https://shop.example")
			return err
		},
	}
}

func TestCareful(t *testing.T) { agent(refund.Careful).Sweep(t, 1) }

func TestNaiveRefundsTwice(t *testing.T) {
	suite, err := agent(refund.Naive).Suite()
	if err != nil {
		t.Fatal(err)
	}
	result, err := suite.Sweep(t.Context(), harness.SweepOptions{Depth: 1})
	if err != nil || !slices.ContainsFunc(result.Violations, func(f reports.Finding) bool { return f.Invariant == "effect-once" }) {
		t.Errorf("got %+v, %v", result, err)
	}
}

// To make the tape again first: node ../../services.mjs -- env RECORD=1 go test
func TestMain(m *testing.M) {
	if os.Getenv("RECORD") != "" {
		if err := agent(refund.Naive).Record(context.Background(), localServices{}); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// localServices sends the agent's calls to examples/services.mjs.
type localServices struct{}

func (localServices) RoundTrip(r *http.Request) (*http.Response, error) {
	local, err := url.Parse(os.Getenv(map[string]string{"model.example": "OPENAI_BASE_URL", "shop.example": "SHOP_URL"}[r.URL.Host]))
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = local.Scheme, local.Host
	return http.DefaultTransport.RoundTrip(r)
}
