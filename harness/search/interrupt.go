package search

import (
	"context"
	"errors"
	"time"

	"github.com/mishap-dev/mishap/reports"
)

// stopped ends a job on an error. If that is the context's end, as on Ctrl-C,
// the result has the runs that were finished. It makes no more of them.
func (j *job) stopped(ctx context.Context, err error) (*reports.Result, error) {
	if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	for _, runs := range j.doubtful {
		for _, p := range runs {
			if err := j.count(p); err != nil {
				return nil, err
			}
		}
	}
	for i := range j.result.Violations {
		f := &j.result.Violations[i]
		f.Flaky = f.Flaky || j.leaked
		j.giveRepro(f)
	}
	j.result.Interrupted = true
	j.result.Finish(j.Accept, time.Since(j.began))
	return j.result, nil
}
