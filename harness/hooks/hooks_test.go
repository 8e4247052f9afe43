package hooks_test

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/hooks"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestProductionCodeLinksOnlyTheEventTypes(t *testing.T) {
	const format = `{{if or (not .Standard) (eq .Name "testing" "httptest" "flag")}}{{.ImportPath}}{{end}}`
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, ".").Output()
	want := []string{"github.com/mishap-dev/mishap/tape/event", "github.com/mishap-dev/mishap/harness/hooks"}
	if got := strings.Fields(string(output)); err != nil || !slices.Equal(got, want) {
		t.Errorf("it links %q: %v", got, err)
	}
}

func TestOutsideMishapEachHookDoesItsPlainJob(t *testing.T) {
	type writes int
	ctx := t.Context()
	before := *hooks.State[writes](ctx)
	full := errors.New("the disk is full")
	hooks.Point(ctx, "begun")
	hooks.Report(ctx, event.Report{Name: event.Checkpoint})
	err := hooks.Write(ctx, event.LedgerWrite, "entry", func() error {
		*hooks.State[writes](ctx)++
		return full
	})
	if after := *hooks.State[writes](ctx); !errors.Is(err, full) || after != before+1 {
		t.Errorf("the write gave %v, and the state went from %d to %d", err, before, after)
	}
}
