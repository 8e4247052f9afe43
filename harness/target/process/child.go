package process

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
)

const (
	// keptOutput is how much of the end of each stream goes on the tape.
	keptOutput = 16 << 10
	// searchedOutput is how much of it is searched for a crash report.
	searchedOutput = 256 << 10
)

// A child is a command under a reaper, and the last part of its output.
type child struct {
	*reaper.Reaper
	stdout, stderr tail
	// afterCommand, if set, ends what else may hold the output open.
	afterCommand func() error
}

// newChild also copies the output to stdout and stderr, unless they are nil.
func newChild(o reaper.Options, stdout, stderr io.Writer) (p *child, err error) {
	p = &child{stdout: tail{copy: stdout}, stderr: tail{copy: stderr}}
	o.Stdout = &p.stdout
	o.Stderr = &p.stderr
	p.Reaper, err = reaper.New(o)
	return p, err
}

// run returns once every process is gone. While runs beside the command, with
// a context that ends when the command does. The supervisor may be nil.
func (p *child) run(
	command reaper.Command, s *supervisor.Supervisor, while func(running context.Context),
) (reaper.Result, error) {
	if s != nil {
		command.Sandbox = rulesOf(s)
	}
	running, ended := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	result, err := p.Run(command, s.Serve, func() { watching.Go(func() { while(running) }) })
	ended()
	watching.Wait()
	if p.afterCommand != nil {
		err = cmp.Or(err, p.afterCommand())
	}
	p.Close()
	if err == nil && result.Refusal != "" {
		err = usage("cannot start %s: %s", command.Argv[0], result.Refusal)
	}
	return result, err
}

func rulesOf(s *supervisor.Supervisor) *sandbox.Rules {
	filter, _ := s.Filter() // canSupervise has already built one
	return &sandbox.Rules{Filter: filter, Writable: s.Writable}
}

// A tail keeps the end of a stream.
type tail struct {
	copy io.Writer
	data []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if t.copy != nil {
		_, _ = t.copy.Write(data) // a closed terminal must not spoil the recording
	}
	if t.data = append(t.data, data...); len(t.data) > 4*searchedOutput {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-searchedOutput:])]
	}
	return len(data), nil
}

// last returns at most the final n bytes. It drops a word that the cut went
// through, because the rest of a secret could no longer be recognised.
func (t *tail) last(n int) string {
	text := string(t.data[max(len(t.data)-n, 0):])
	if len(t.data) > n {
		if space := strings.IndexAny(text[:n/4], " \t\n\""); space >= 0 {
			text = text[space+1:]
		} else {
			text = text[n/4:]
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
