package main

import (
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mishap-dev/mishap/"

// mayImport lists what each folder may import besides itself. The longest match counts.
var mayImport = map[string][]string{
	"tape":                {},
	"tape/event":          {},
	"tape/wire":           {"tape/event"},
	"invariants":          {"tape"},
	"proxy":               {"tape"},
	"scenarios":           {"tape", "proxy/fault"},
	"reports":             {"tape", "invariants"},
	"reports/result":      {"tape", "invariants", "reports/internal"},
	"harness":             {"tape", "invariants", "proxy", "scenarios", "reports", "fixtures/plan", "fixtures/standin"},
	"harness/hooks":       {"tape/event"},
	"harness/runner":      {"tape", "proxy", "scenarios", "harness/hooks"},
	"harness/standins":    {"tape", "proxy", "scenarios", "fixtures/plan", "fixtures/standin", "harness/runner"},
	"harness/target":      {"tape", "proxy", "harness/hooks", "harness/runner", "harness/standins", "fixtures/databases"},
	"harness/output":      {"reports"},
	"harness/search":      {"tape", "invariants", "proxy/fault", "scenarios", "reports", "harness/runner", "harness/standins", "harness/output"},
	"harness/project":     {"tape", "proxy/fault", "scenarios", "reports", "harness", "fixtures/containers"},
	"fixtures/containers": {"fixtures/agent/store/postgres"},
	"fixtures/servertest": {},
	"fixtures/standin":    {"tape", "proxy/upstream", "fixtures/plan"},
	"fixtures/databases":  {"proxy/postgres"},
	"fixtures/plan":       {"tape"},
	"fixtures/agent":      {"tape/event", "tape/wire"},
	"fixtures/reference":  {"tape", "invariants", "proxy", "scenarios", "reports", "fixtures", "harness"},
	"packaging":           {},
	"docs":                {},
	"cmd/mishap":          {"tape", "invariants", "proxy", "scenarios", "reports", "fixtures", "harness", "docs"},
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func goList(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	command.Dir, command.Stderr = repository(), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestEachFolderImportsOnlyWhatItMay(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		imports := strings.Fields(line)
		path, home := strings.TrimPrefix(imports[0], module), ""
		for folder := range mayImport {
			if within(path, folder) && len(folder) > len(home) {
				home = folder
			}
		}
		if home == "" && !strings.Contains(path, "node_modules") {
			t.Errorf("%s is outside the layout", path)
		}
		for _, imported := range imports[1:] {
			imported, ours := strings.CutPrefix(imported, module)
			if ours && !slices.ContainsFunc(append(mayImport[home], home), func(folder string) bool { return within(imported, folder) }) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}
}

func TestTheGoAPICompilesNoDriverOrContainerClient(t *testing.T) {
	for path := range strings.Lines(goList(t, "-deps", "./harness")) {
		for _, heavy := range []string{"database/sql", "pgx", "sqlite", "testcontainers", "docker", "moby", "toxiproxy", "go-cmp"} {
			if strings.Contains(path, heavy) {
				t.Errorf("harness depends on %s", path)
			}
		}
	}
}

// A transport for another protocol must be able to stand beside the HTTP one.
func TestTheProxyLeavesProtocolsToTheirTransports(t *testing.T) {
	const files = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	for path := range strings.SplitSeq(strings.TrimSpace(goList(t, "-f", files, "./proxy", "./proxy/upstream")), "\n") {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if found := regexp.MustCompile(`(?i)mcp|"[^" ]*http[^" ]*"`).Find(source); found != nil {
			t.Errorf("%s names %s", path, found)
		}
	}
}

func TestEachTopPackageExportsFewNames(t *testing.T) {
	const most = 25
	for _, folder := range []string{"harness", "tape", "reports"} {
		var names []string
		for _, name := range strings.Fields(goList(t, "-f", `{{join .GoFiles " "}}`, "./"+folder)) {
			file, err := parser.ParseFile(token.NewFileSet(), repository(folder, name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for name := range file.Scope.Objects {
				if token.IsExported(name) {
					names = append(names, name)
				}
			}
		}
		if len(names) > most {
			t.Errorf("%s exports %d names: %v", folder, len(names), names)
		}
	}
}
