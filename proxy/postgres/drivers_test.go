package postgres_test

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/fixtures/databases/databasestest"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/postgres"
)

// Each program inserts 1 by itself, 2 in a transaction that it rolls back, and 3 in a serializable one that it
// tries until it works. It then inserts 4 and 5 in a batch, and 6 by COPY if its driver has that.
func TestDrivers(t *testing.T) {
	const jar = "/usr/share/java/postgresql.jar"
	python := cmp.Or(os.Getenv("MISHAP_TEST_SDK_PYTHON"), "python3")
	for name, driver := range map[string]struct {
		probe, run []string
		ids        string
	}{
		"psycopg": {[]string{python, "-c", "import psycopg"}, []string{python, "testdata/with_psycopg.py"}, "1 3 4 5 6"},
		"asyncpg": {[]string{python, "-c", "import asyncpg"}, []string{python, "testdata/with_asyncpg.py"}, "1 3 4 5 6"},
		"node-postgres": {
			[]string{"node", "-e", "require('../../examples/node_modules/pg')"}, []string{"node", "testdata/with_pg.cjs"}, "1 3 4 5",
		},
		"JDBC": {[]string{"ls", jar}, []string{"java", "-XX:TieredStopAtLevel=1", "-cp", jar, "testdata/WithJDBC.java"}, "1 3 4 5 6"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := exec.CommandContext(t.Context(), driver.probe[0], driver.probe[1:]...).Run(); err != nil && os.Getenv("CI") != "true" {
				t.Skipf("this needs the driver, which .ci/install provides: %v", err)
			}
			r := newRig(t, databasestest.New(t, schema), fault.Rule{Fault: "serialization-failure"})
			address, _ := postgres.Parse(r.url, nil)
			config, _ := address.Config()
			url := strings.Replace(r.url, "sslmode=disable", "sslmode=require", 1)
			switch name {
			case "JDBC":
				url = "jdbc:postgresql://" + url[strings.IndexByte(url, '@')+1:] + "&user=" + config.User + "&password=" + config.Password
			case "node-postgres":
				url = strings.Replace(url, "require", "no-verify", 1)
			}
			output, err := exec.CommandContext(t.Context(), driver.run[0], append(driver.run[1:], url)...).Output()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				t.Fatalf("%s", exit.Stderr)
			}
			applied, ids := r.landed(t)
			if ids != driver.ids || len(applied) != len(strings.Fields(ids)) || strings.TrimSpace(string(output)) != "40001" {
				t.Fatalf("rows %q, %d applied, errors %q: %v", ids, len(applied), output, err)
			}
			if body := strings.ReplaceAll(string(applied[0].Body), `"1"`, "1"); !strings.Contains(body, `{"id":1,"note":"it's é"}`) {
				t.Errorf("the tape has %s", body)
			}
		})
	}
}
