package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/containers"
	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/runner"
)

// A storeFlag never shows its password, which would end up in reports.
type storeFlag string

func (f *storeFlag) String() string { return reference.WithoutPassword(string(*f)) }
func (f *storeFlag) Type() string   { return "store" }

func (f *storeFlag) Set(value string) error {
	*f = storeFlag(value)
	return nil
}

// onStore starts a container first, if one is asked for. That lasts as long as the command.
func (t *targetFlags) onStore(
	ctx context.Context, build func(reference.Options) (runner.CaseSet, error),
) (runner.CaseSet, error) {
	options := t.runtime
	if options.Store == "postgres" {
		server, err := containers.StartPostgres(ctx)
		if err != nil {
			return runner.CaseSet{},
				trouble(fmt.Errorf("--store postgres needs a container, unlike --store sqlite or a postgres:// URL: %w", err))
		}
		cobra.OnFinalize(func() {
			if err := server.Remove(); err != nil {
				fmt.Fprintln(os.Stderr, "mishap: the PostgreSQL container could not be removed:", err)
			}
		})
		options.Store, options.Server = server.URL, server
	}
	return build(options)
}
