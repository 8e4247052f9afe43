//go:build containers

package main

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mishap-dev/mishap/fixtures/containers"
)

func TestContainerScripts(t *testing.T) {
	params := scriptsIn("testdata/containers")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for _, entry := range os.Environ() {
			if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "DOCKER_") || strings.HasPrefix(name, "TESTCONTAINERS_") {
				env.Setenv(name, value)
			}
		}
		env.Setenv(containers.ImageVariable, cmp.Or(os.Getenv(containers.ImageVariable), "postgres:17-alpine"))
		return setup(env)
	}
	testscript.Run(t, params)
}
