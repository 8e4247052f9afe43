package process

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/keeper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
)

const (
	// keptOutput is how much of the end of each stream goes on the tape.
	keptOutput = 16 << 10
	// searchedOutput is how much of it is searched for a crash report.
	searchedOutput = 256 << 10
)

// A child is a kept command and the ends of its output.
type child struct {
	*keeper.Keeper
	stdout, stderr tail
	draining       sync.WaitGroup
}

// newChild also copies the output to stdout and stderr, unless they are nil.
func newChild(o keeper.Options, stdout, stderr io.Writer) (p *child, err error) {
	p = &child{stdout: tail{copy: stdout}, stderr: tail{copy: stderr}}
	if o.Stdout, err = p.drain(&p.stdout); err != nil {
		return nil, err
	}
	defer func() { _ = o.Stdout.Close() }()
	if o.Stderr, err = p.drain(&p.stderr); err != nil {
		return nil, err
	}
	defer func() { _ = o.Stderr.Close() }()
	p.Keeper, err = keeper.New(o)
	return p, err
}

func (p *child) drain(into *tail) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err == nil {
		into.source = reader
		p.draining.Go(into.fill)
	}
	return writer, err
}

// run returns once every process is gone. While, if it is set, runs beside the
// command and is told when that has ended. The supervisor may be nil.
func (p *child) run(
	ctx context.Context, command keeper.Command, s *supervisor.Supervisor, while func(ended <-chan struct{}),
) (keeper.Result, error) {
	if s != nil {
		filter, _ := s.Filter() // the system's powers have been tried with one
		command.Sandbox = &sandbox.Rules{Filter: filter, Writable: s.Writable}
	}
	ended := make(chan struct{})
	var watching sync.WaitGroup
	result, err := p.Run(command, s.Serve, func() {
		watching.Go(func() {
			select {
			case <-ctx.Done():
				p.Signal(syscall.SIGKILL)
			case <-ended:
			}
		})
		if while != nil {
			watching.Go(func() { while(ended) })
		}
	})
	close(ended)
	watching.Wait()
	p.Close()
	p.stdout.finish()
	p.stderr.finish()
	p.draining.Wait()
	if err == nil && result.Refusal != "" {
		err = usage("cannot start %s: %s", command.Argv[0], result.Refusal)
	}
	return result, err
}

// A tail keeps the end of a stream.
type tail struct {
	source *os.File
	copy   io.Writer
	data   []byte
}

func (t *tail) fill() {
	defer func() { _ = t.source.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		n, err := t.source.Read(buffer)
		if t.copy != nil && n > 0 {
			_, _ = t.copy.Write(buffer[:n]) // a closed terminal must not spoil the recording
		}
		if t.data = append(t.data, buffer[:n]...); len(t.data) > 4*searchedOutput {
			t.data = t.data[:copy(t.data, t.data[len(t.data)-searchedOutput:])]
		}
		if err != nil {
			return
		}
	}
}

// finish bounds the wait for the stream's end: on macOS, a process that got away may hold it open.
func (t *tail) finish() { _ = t.source.SetReadDeadline(time.Now().Add(10 * time.Second)) }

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
