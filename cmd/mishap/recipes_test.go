package main

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/fixtures/containers/containerstest"
	"github.com/mishap-dev/mishap/fixtures/servertest"
)

// A block that is marked "sh run" is a walk-through: a page's blocks are run
// in order, in its folder of a copy of examples/.
func TestTheDocsWalkThroughs(t *testing.T) {
	t.Parallel()
	needExamples(t)
	eachPage(t, func(path, text string) {
		page, _ := filepath.Rel(repository(), path)
		script := walkThrough(text)
		if script == "" {
			return
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir, start := t.TempDir(), "."
			if strings.HasPrefix(page, "examples") {
				start = filepath.Dir(page)
			}
			shell(t, dir, 0, `mkdir examples && tar -C "$EXAMPLES" --exclude node_modules -c . | tar -C examples -x && ln -s "$EXAMPLES/node_modules" examples`)
			shell(t, filepath.Join(dir, start), 0, "set -e\n"+provide(t, dir, start, script)+"set -x\n"+script)
		})
	})
}

// walkThrough makes one script of a page's blocks. A line that ends in "# exits N" must exit with that code, and
// any other with 0. After "# exits 1, with no-key" it must also print that finding. A "yaml run" block becomes mishap.yaml.
func walkThrough(text string) (script string) {
	block := regexp.MustCompile("(?s)```(sh|yaml) run\n(.*?)```")
	exit := regexp.MustCompile(`(?m)^(.*?) +# exits (\d)(?:, with ([a-z, -]+))?$`)
	for _, match := range block.FindAllStringSubmatch(text, -1) {
		if match[1] == "yaml" {
			script += "cat > mishap.yaml <<'EOF'\n" + match[2] + "EOF\n"
			continue
		}
		script += exit.ReplaceAllStringFunc(match[2], func(line string) string {
			parts := exit.FindStringSubmatch(line)
			line = fmt.Sprintf(`code=0; said=$(%s) || code=$?; printf '%%s\n' "$said"; test $code = %s`, parts[1], parts[2])
			for code := range strings.FieldsSeq(strings.ReplaceAll(parts[3], ",", " ")) {
				line += fmt.Sprintf(`; printf %%s "$said" | grep -q '{code: %s[,}]'`, code)
			}
			return line
		})
	}
	return script
}

// recipeServers start what a walk-through needs if it names that variable, and return its value.
var recipeServers = map[string]func(*testing.T) string{
	"TEMPORAL_ADDRESS":         servertest.Temporal,
	"REDIS_URL":                servertest.Redis,
	"DATABASE_URL":             newDatabase,
	"DBOS_SYSTEM_DATABASE_URL": newDatabase,
}

// provide returns the shell lines that give a walk-through its servers, and its folder's own packages.
func provide(t *testing.T, root, folder, script string) (lines string) {
	t.Helper()
	if _, err := os.Stat(repository(folder, "package.json")); err == nil && folder != "examples" {
		_, err := os.Stat(repository(folder, "node_modules"))
		need(t, "`npm ci` in "+folder, err)
		lines = fmt.Sprintf("ln -s \"$EXAMPLES/../%s/node_modules\" .\n", folder)
	}
	for variable, start := range recipeServers {
		if regexp.MustCompile(`\b` + variable).MatchString(script) {
			lines += fmt.Sprintf("export %s='%s'\n", variable, start(t))
		}
	}
	if strings.Contains(script, "pip install") { // into a fresh environment that sees the SDKs' packages, pip and pytest among them
		python, venv := sdkPython(t), filepath.Join(root, ".venv")
		pack(t, filepath.Join(root, "dist"))
		lines += fmt.Sprintf("%s -m venv --without-pip '%s'\n. '%[2]s/bin/activate'\n", python, venv) +
			fmt.Sprintf("%s -c '%s' > \"$(python -c '%[2]s')/sdks.pth\"\n", python, printPackagesFolder)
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
