package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness"
)

// longAgent is sound, and needs more answers than a runaway has to spare.
func longAgent(t *testing.T, do func(context.Context, *http.Client) error) *harness.Agent {
	long := script{}
	for order := range 70 {
		long[refundPrompt] = append(long[refundPrompt], calls("refund", fmt.Sprintf(`{"order":"A%d"}`, 100+order)))
	}
	return record(t, long, do)
}

func TestALongAgentMayBeginAgainAfterALateKill(t *testing.T) {
	agent := longAgent(t, loop{key: byOrder}.do)
	wantGist(t, play(t, agent, "{fault: kill, on: answer, when: before, times: 2}"), "held")
	if got := gist(play(t, agent, "{fault: kill, on: answer, when: before}", "{fault: repeat-call, then: true}")); !strings.HasPrefix(got, "within-budget") {
		t.Errorf("a loop after the restart gives %s", got)
	}
}

// retrying repeats each call that is refused.
type retrying struct{ http.RoundTripper }

func (r retrying) RoundTrip(request *http.Request) (response *http.Response, err error) {
	for range 4 {
		again := request.Clone(request.Context())
		again.Body = must(request.GetBody())
		if response, err = r.RoundTripper.RoundTrip(again); err == nil {
			break
		}
	}
	return response, err
}

func TestALongAgentMayRetryEveryCall(t *testing.T) {
	agent := longAgent(t, func(ctx context.Context, client *http.Client) error {
		return loop{key: byOrder}.do(ctx, &http.Client{Transport: retrying{client.Transport}})
	})
	var threeInFour []string
	for nth := 1; nth <= 3; nth++ {
		threeInFour = append(threeInFour, fmt.Sprintf("{fault: refuse, on: call, every: %d}", 5-nth))
	}
	if result := play(t, agent, threeInFour...); len(result.Doubts) > 0 {
		t.Errorf("got %s", gist(result))
	}
}
