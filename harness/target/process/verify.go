package process

import (
	"context"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
)

// verify runs the user's command on the run's files and databases, and tells it what the agent has claimed.
func (r *run) verify(ctx context.Context) error {
	if len(r.Verify) == 0 || r.recording {
		return nil
	}
	claim := "failure"
	if r.claimed(runner.MainTask) {
		claim = "success"
	}
	code, output, err := r.runHelper(ctx, r.Verify, environment{"MISHAP_CLAIM": claim})
	if err == nil {
		r.proxy.Log.Append(event.Event{
			Kind: event.KindVerify, Task: runner.MainTask, Check: &event.Check{Success: code == 0, Output: output},
		})
	}
	return err
}
