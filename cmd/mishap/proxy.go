package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/service"
	"github.com/mishap-dev/mishap/proxy/tcp"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/dotenv"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// defaultAPI is Toxiproxy's own address, where its clients look.
const defaultAPI = "127.0.0.1:8474"

type proxyFlags struct {
	listen, api, upstream, tape, output string
	service.Options
}

func proxyCommand() *cobra.Command {
	var p proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy --listen ADDR [--upstream URL | --tape TAPE] [-o TAPE]",
		Short: "Stand in front of a service, or serve a tape, with faults set at run time",
		Long: `Carry calls to a real service, or answer them from a tape, until interrupted.

The API sets faults in the words of a scenario file (GET, POST and DELETE /faults),
and is also Toxiproxy's: the toxics of its proxy "` + service.ToxiproxyName + `" apply to ADDR.`,
		Example: `  mishap proxy --listen :8080 --upstream https://staging.example -o staging.tape
  curl ` + defaultAPI + `/faults -d '{"fault": "lose-reply", "on": "write"}'`,
		Args: takes("only flags", 0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.load(cmd); err != nil {
				return err
			}
			return p.serve(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&p.listen, "listen", "", "the loopback address `ADDR` for calls")
	flags.StringVar(&p.upstream, "upstream", "", "the real service's `URL`")
	flags.StringVar(&p.tape, "tape", "", "answer from this `TAPE`")
	flags.BoolVar(&p.Plan, "plan", false, "follow the tape's plan with stand-ins, instead of giving its exact replies")
	flags.BoolVar(&p.Paced, "paced", false, "keep the tape's pauses")
	flags.StringVarP(&p.output, "output", "o", "", "write what happens to this `TAPE`")
	flags.StringVar(&p.api, "api", defaultAPI,
		"the loopback address `ADDR` of the API; if the default is taken, a free port")
	cmd.MarkFlagsMutuallyExclusive("upstream", "tape")
	return cmd
}

func (p *proxyFlags) load(cmd *cobra.Command) error {
	if p.listen == "" {
		return usageError(cmd, "proxy needs --listen ADDR")
	}
	if p.output != "" {
		if err := tape.CheckDestination(p.output); err != nil {
			return err
		}
	}
	file, err := config.Load(config.Name)
	if err != nil {
		return err
	}
	p.Tape = new(tape.Tape)
	p.Rules = file.Rules
	switch {
	case p.upstream != "":
		p.Upstream, err = url.Parse(p.upstream)
		if err != nil || p.Upstream.Host == "" || p.Upstream.Scheme != "http" && p.Upstream.Scheme != "https" {
			return usageError(cmd, "--upstream takes a URL that begins with http:// or https://")
		}
	case p.tape != "":
		if output.SameFile(p.tape, p.output) {
			return usageError(cmd, "-o names the tape that is being served; choose another name")
		}
		if p.Tape, err = project.ReadTape(file, p.tape); err != nil {
			return err
		}
		p.Rules = p.Tape.Header.Rules
	}
	if p.Redactor, err = redact.New(p.Rules, dotenv.Environ()); err != nil {
		return err
	}
	if p.tape != "" {
		p.Redactor = p.Redactor.Following(&p.Tape.Header, slices.Concat(p.Tape.Header.Recording, p.Tape.Events))
	}
	if p.Calls, err = listen("--listen", p.listen); err != nil {
		return err
	}
	if p.API, err = listen("--api", p.api); errors.Is(err, syscall.EADDRINUSE) && !cmd.Flags().Changed("api") {
		p.API, err = listen("--api", "")
	}
	return err
}

func listen(flag, address string) (net.Listener, error) {
	address, err := tcp.Loopback(address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; choose another port, or 0 for a free one", flag, err)
	}
	return listener, nil
}

func (p *proxyFlags) serve(cmd *cobra.Command) (err error) {
	log := cmd.ErrOrStderr()
	var recorder *redact.Recorder
	if p.output != "" {
		header := tape.Header{Source: tape.Recorded, Rules: p.Redactor.Rules()}
		if recorder, err = redact.NewRecorder(p.output, header, p.Redactor); err != nil {
			return trouble(err)
		}
	}
	p.Observe = func(e *event.Event) {
		recorder.Observe(e)
		if e.Doubt != nil {
			fmt.Fprintf(log, "mishap: %s\n", reports.Printable(e.Doubt.Reason+"\n"+e.Doubt.Remedy))
		}
	}
	running, err := service.Start(p.Options)
	if err != nil {
		return trouble(errors.Join(err, recorder.Discard()))
	}
	calls, api := "http://"+p.Calls.Addr().String(), "http://"+p.API.Addr().String()
	if p.Upstream != nil {
		fmt.Fprintf(log, "mishap: calls really reach %s\n", p.Redactor.Fork().Text(p.Upstream.Redacted()))
	}
	fmt.Fprintf(log, "mishap: calls on %s, API on %s\n", calls, api)
	if wantsJSON(cmd) {
		err = writeJSON(cmd.OutOrStdout(), map[string]string{"url": calls, "api": api})
	}
	if err == nil {
		select {
		case <-cmd.Context().Done():
		case <-recorder.Failed():
		}
	}
	err = errors.Join(err, running.Close())
	summary, finishing := recorder.Finish()
	if summary != nil {
		fmt.Fprintf(log, "mishap: recorded %s\n", callsOnto(summary))
		printRedaction(log, summary)
	}
	return trouble(errors.Join(err, finishing))
}
