package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/service"
	"github.com/mishap-dev/mishap/harness/service/flight"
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
	listen, upstreams []string
	api, tape, output string
	// services are the upstreams that were given with their variables.
	services []tape.Service
	folder   flight.Options
	service.Options
}

func proxyCommand() *cobra.Command {
	var p proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy --listen ADDR [--upstream URL | --tape TAPE] [-o TAPE | -o DIR/]",
		Short: "Stand in front of a service, or serve a tape, with faults set at run time",
		Long: `Carry calls to a real service, or answer them from a tape, until interrupted.

The API sets faults in the words of a scenario file (GET, POST and DELETE /faults),
and is also Toxiproxy's: the toxics of its proxy "` + service.ToxiproxyName + `" apply to ADDR.

With a folder for -o it is a flight recorder: it rotates tapes within a budget, judges
each task, keeps those that broke an invariant, and serves /metrics on the API.`,
		Example: `  mishap proxy --listen :8080 --upstream https://staging.example -o staging.tape
  curl ` + defaultAPI + `/faults -d '{"fault": "lose-reply", "on": "write"}'
  mishap proxy -o flight/ --listen :8080 --upstream OPENAI_BASE_URL=https://api.openai.com/v1 \
                          --listen :8081 --upstream SHOP_URL=https://shop.staging.example`,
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
	flags.StringArrayVar(&p.listen, "listen", nil, "the loopback address `ADDR` for calls; one for each upstream")
	flags.StringArrayVar(&p.upstreams, "upstream", nil,
		"a real service's `URL`, or VAR=URL with the variable that the agent reads it from")
	flags.StringVar(&p.tape, "tape", "", "answer from this `TAPE`")
	flags.BoolVar(&p.Plan, "plan", false, "follow the tape's plan with stand-ins, instead of giving its exact replies")
	flags.BoolVar(&p.Paced, "paced", false, "keep the tape's pauses")
	flags.StringVarP(&p.output, "output", "o", "", "write what happens to this `TAPE`, or to tapes in this folder")
	flags.StringVar(&p.api, "api", defaultAPI,
		"the loopback address `ADDR` of the API; if the default is taken, a free port")
	p.registerFolder(flags)
	cmd.MarkFlagsMutuallyExclusive("upstream", "tape")
	return cmd
}

func (p *proxyFlags) load(cmd *cobra.Command) error {
	if len(p.listen) == 0 || slices.Contains(p.listen, "") {
		return usageError(cmd, "proxy needs --listen ADDR")
	}
	p.upstreams = slices.DeleteFunc(p.upstreams, func(upstream string) bool { return upstream == "" })
	if len(p.listen) != max(len(p.upstreams), 1) {
		return usageError(cmd, "give one --listen ADDR for each --upstream, in the same order")
	}
	if err := p.loadOutput(cmd); err != nil {
		return err
	}
	file, err := config.Load(config.Name)
	if err != nil {
		return err
	}
	p.Tape = new(tape.Tape)
	p.Rules = file.Rules
	switch {
	case len(p.upstreams) > 0:
		if !p.readUpstreams() {
			return usageError(cmd, "--upstream takes a URL that begins with http:// or https://, or VAR=URL")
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
	for _, address := range p.listen {
		listener, err := listen("--listen", address)
		if err != nil {
			return err
		}
		p.Calls = append(p.Calls, listener)
	}
	if p.API, err = listen("--api", p.api); errors.Is(err, syscall.EADDRINUSE) && !cmd.Flags().Changed("api") {
		p.API, err = listen("--api", "")
	}
	return err
}

// readUpstreams reports whether each is a URL.
func (p *proxyFlags) readUpstreams() bool {
	for _, address := range p.upstreams {
		if variable, rest, found := strings.Cut(address, "="); found && variable != "" && !strings.Contains(variable, ":") {
			address = rest
			p.services = append(p.services, tape.Service{Variable: variable, URL: address})
		}
		upstream, err := url.Parse(address)
		if err != nil || upstream.Host == "" || upstream.Scheme != "http" && upstream.Scheme != "https" {
			return false
		}
		p.Upstreams = append(p.Upstreams, upstream)
	}
	return true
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
	if p.folder.Folder != "" {
		return p.serveOntoFolder(cmd)
	}
	log := cmd.ErrOrStderr()
	var recorder *redact.Recorder
	if p.output != "" {
		if recorder, err = redact.NewRecorder(p.output, p.header(), p.Redactor); err != nil {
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
	if err = p.announce(cmd); err == nil {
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

func (p *proxyFlags) header() tape.Header {
	header := tape.Header{Source: tape.Recorded, Rules: p.Redactor.Rules()}
	for _, named := range p.services {
		header.Services = append(header.Services, tape.Service{Variable: named.Variable, URL: p.Redactor.Text(named.URL)})
	}
	return header
}

// announce says where the proxy listens.
func (p *proxyFlags) announce(cmd *cobra.Command) error {
	log, api := cmd.ErrOrStderr(), "http://"+p.API.Addr().String()
	var urls []string
	for _, listener := range p.Calls {
		urls = append(urls, "http://"+listener.Addr().String())
	}
	for i, upstream := range p.Upstreams {
		which := "calls"
		if len(urls) > 1 {
			which += " on " + urls[i]
		}
		fmt.Fprintf(log, "mishap: %s really reach %s\n", which, p.Redactor.Fork().Text(upstream.Redacted()))
	}
	fmt.Fprintf(log, "mishap: calls on %s, API on %s\n", strings.Join(urls, " and "), api)
	if !wantsJSON(cmd) {
		return nil
	}
	addresses := map[string]any{"url": urls[0], "api": api}
	if len(urls) > 1 {
		addresses["urls"] = urls
	}
	return writeJSON(cmd.OutOrStdout(), addresses)
}
