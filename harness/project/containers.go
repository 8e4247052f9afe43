package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/fixtures/containers"
	"github.com/mishap-dev/mishap/harness/config"
)

// fixtures are the user's own containers.
type fixtures struct {
	services []*containers.Service
	// inUse keeps runs apart, as they share the addresses.
	inUse   sync.Mutex
	running []containers.Container
}

// reserveFixtures gives each container an address, and has the file pass it through to the agent.
func reserveFixtures(ctx context.Context, file *config.File) (*fixtures, error) {
	f := new(fixtures)
	for _, c := range file.Containers {
		service := &containers.Service{Image: c.Image, Port: c.Port, Env: c.Env, Command: c.Command}
		if err := service.Reserve(ctx); err != nil {
			return nil, SystemError{fmt.Errorf("%s names the container %s: %w", config.Name, c.Image, err)}
		}
		file.Env[c.Variable] = strings.ReplaceAll(c.URL, config.AddressMark, service.Address.String())
		f.services = append(f.services, service)
		file.Live = append(file.Live, c.Variable)
	}
	return f, nil
}

// start gives a run new containers.
func (f *fixtures) start(ctx context.Context) (stop func(), err error) {
	if len(f.services) == 0 {
		return nil, nil
	}
	f.inUse.Lock()
	f.running = nil
	stop = func() {
		defer f.inUse.Unlock()
		for _, c := range f.running {
			if err := c.Remove(); err != nil {
				fmt.Fprintln(os.Stderr, "mishap: a container could not be removed:", err)
			}
		}
	}
	for _, service := range f.services {
		c, err := service.Start(ctx)
		if err != nil {
			stop()
			return nil, err
		}
		f.running = append(f.running, c)
	}
	return stop, nil
}

// restart kills the containers of the run that has them, and starts them again.
func (f *fixtures) restart(ctx context.Context) (err error) {
	for _, c := range f.running {
		err = errors.Join(err, c.Stop(ctx))
	}
	for _, c := range f.running {
		err = errors.Join(err, c.Start(ctx))
	}
	return err
}
