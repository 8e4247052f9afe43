package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mishap-dev/mishap/harness/service"
	"github.com/mishap-dev/mishap/harness/service/flight"
	"github.com/mishap-dev/mishap/tape"
)

func (p *proxyFlags) registerFolder(flags *pflag.FlagSet) {
	limits := &p.folder.Limits
	flags.Var((*sizeFlag)(&limits.Budget), "budget", "the room for a folder's tapes (default 1GB)")
	flags.Var((*sizeFlag)(&limits.Keep), "keep",
		"the room beyond that for tasks that broke an invariant (default a quarter of the budget)")
	flags.Var((*sizeFlag)(&limits.TapeSize), "tape-size", "begin a new tape at this size (default 16MB at most)")
	flags.Var((*durationFlag)(&limits.TapeAge), "tape-age", "begin a new tape at this age (default 1h)")
	flags.Var((*durationFlag)(&limits.Quiet), "settle", "judge a task once it has made no call for this long (default 1m)")
}

// loadOutput takes -o for a folder if it is one, ends in a slash, or comes with a limit that only a folder has.
func (p *proxyFlags) loadOutput(cmd *cobra.Command) error {
	info, err := os.Stat(p.output)
	exists, limited := err == nil, p.folder.Limits != flight.Limits{}
	switch {
	case limited && (p.output == "" || exists && !info.IsDir()):
		return usageError(cmd, "--budget, --keep, --tape-size, --tape-age and --settle need a folder: -o DIR/")
	case p.output == "":
		return nil
	case !limited && !strings.HasSuffix(p.output, "/") && (!exists || !info.IsDir()):
		return tape.CheckDestination(p.output)
	case len(p.upstreams) == 0:
		return usageError(cmd, "a folder records real services; give --upstream URL, or a tape's file name for -o")
	}
	p.folder.Folder = p.output
	return p.folder.Complete()
}

func (p *proxyFlags) serveOntoFolder(cmd *cobra.Command) error {
	signal.Ignore(syscall.SIGPIPE) // traffic must outlive whatever reads the log
	o := p.folder
	o.Header, o.Redactor, o.Log = p.header(), p.Redactor, cmd.ErrOrStderr()
	recorder, err := flight.Open(o)
	if err != nil {
		return err
	}
	p.Observe, p.Metrics, p.Lasting = recorder.Observe, recorder.Metrics(), true
	running, err := service.Start(p.Options)
	if err != nil {
		return trouble(errors.Join(err, recorder.Close()))
	}
	fmt.Fprintf(o.Log, "mishap: tapes in %s, within %s, and %s more for tasks that broke an invariant\n",
		o.Folder, (*sizeFlag)(&o.Budget), (*sizeFlag)(&o.Keep))
	if err = p.announce(cmd); err == nil {
		<-cmd.Context().Done()
	}
	return trouble(errors.Join(err, running.Close(), recorder.Close()))
}
