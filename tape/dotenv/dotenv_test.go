package dotenv

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadFindsWhatALoaderCould(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		".env":                     "OUTSIDE=repository",
		"repo/.git":                "",
		"repo/.env":                "ABOVE=1\nKEY=weakest",
		"repo/app/.env":            "\uFEFF# keys\r\n\r\nexport KEY=weak\r\nnot a line!\r\nPASSWORD=a$B\r\n",
		"repo/app/.env.local":      "KEY='strong'",
		"repo/app/.env.production": "KEY=live",
		"repo/app/.env.example":    "EXAMPLE=1",
		"repo/app/conf/ci.env":     "NAMED=1",
		"repo/app/src/agent.py":    "",
		"repo/app/src/.env":        "BESIDE=1",
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := Read(filepath.Join(top, "repo/app"), "sh", "-c", "run --env-file=conf/ci.env src/agent.py")
	loaded := map[string]string{"ABOVE": "1", "BESIDE": "1", "KEY": "strong", "NAMED": "1", "PASSWORD": "a"}
	if diff := cmp.Diff(loaded, files.Loaded); diff != "" {
		t.Error(diff)
	}
	all := []string{"ABOVE=1", "BESIDE=1", "KEY=live", "KEY=strong", "KEY=weak", "KEY=weakest", "NAMED=1", "PASSWORD=a", "PASSWORD=a$B"}
	if diff := cmp.Diff(all, slices.Sorted(slices.Values(files.All))); diff != "" {
		t.Error(diff)
	}
}
