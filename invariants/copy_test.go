package invariants

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each built-in invariant's files become a package of their own, which sees only what users see.
func TestEachBuiltInCompilesInAnotherPackage(t *testing.T) {
	const self = "github.com/mishap-dev/mishap/invariants"
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := filepath.Abs("..")
	check(err)
	dir := t.TempDir()
	overlay := map[string]string{}
	var packages []string
	for _, invariant := range All() {
		name := strings.ReplaceAll(invariant.Name, "-", "_")
		files, err := filepath.Glob(name + "*.go")
		if check(err); len(files) == 0 {
			t.Fatalf("no file is named after %s", invariant.Name)
		}
		packages = append(packages, "./copied/"+name)
		for _, file := range files {
			source, err := os.ReadFile(file)
			check(err)
			if strings.Contains(string(source), "/internal/") {
				t.Errorf("%s imports what users cannot", file)
			}
			header := fmt.Sprintf("package mine\nimport . %q\n", self)
			copied := strings.Replace(string(source), "package invariants", header, 1) + "\nvar _ = All\n"
			check(os.WriteFile(filepath.Join(dir, file), []byte(copied), 0o600))
			overlay[filepath.Join(root, "copied", name, file)] = filepath.Join(dir, file)
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	check(err)
	path := filepath.Join(dir, "overlay.json")
	check(os.WriteFile(path, text, 0o600))
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-overlay", path}, packages...)...)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
