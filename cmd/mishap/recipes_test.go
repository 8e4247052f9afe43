package main

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/fixtures/containers/containerstest"
	"github.com/mishap-dev/mishap/fixtures/servertest"
)

// recipeServers start what a walk-through needs if it names that variable, and return its value.
var recipeServers = map[string]func(*testing.T) string{
	"TEMPORAL_ADDRESS":         servertest.Temporal,
	"DBOS_SYSTEM_DATABASE_URL": newDatabase,
}

// provide returns the shell lines that give a walk-through its servers, and its folder's own packages.
func provide(t *testing.T, folder, script string) (lines string) {
	t.Helper()
	if _, err := os.Stat(repository(folder, "package.json")); err == nil && folder != "examples" {
		_, err := os.Stat(repository(folder, "node_modules"))
		need(t, "`npm ci` in "+folder, err)
		lines = fmt.Sprintf("ln -s \"$EXAMPLES/../%s/node_modules\" .\n", folder)
	}
	for variable, start := range recipeServers {
		if strings.Contains(script, variable) {
			lines += fmt.Sprintf("export %s='%s'\n", variable, start(t))
		}
	}
	return lines
}

// newDatabase returns the URL of an empty PostgreSQL database, which is dropped after the test.
func newDatabase(t *testing.T) string {
	t.Helper()
	_, err := exec.LookPath("psql")
	need(t, "psql", err)
	server, name := containerstest.Server(t), "recipe_"+strings.ToLower(rand.Text())
	execute := func(statement string) {
		if output, err := exec.Command("psql", "-X", server, "-c", statement).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", statement, err, output)
		}
	}
	execute("CREATE DATABASE " + name)
	t.Cleanup(func() { execute("DROP DATABASE " + name + " WITH (FORCE)") })
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	address.Path = name
	return address.String()
}
