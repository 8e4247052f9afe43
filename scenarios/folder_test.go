package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func numbered(id string) string { return "id: " + id + "\nfaults: [{fault: kill}]\n" }

func TestEveryScenarioInAFolderIsRead(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"a.yaml": numbered("S500"), "b.YML": numbered("S501"), "refunds/late/c.Yaml": numbered("S502"),
		"a.yaml~": numbered("S500"), "a.yaml.orig": numbered("S500"), "README.md": "# Ours", ".gitkeep": "",
		"._a.yaml": "\x00\x05",
	})
	for link, target := range map[string]string{
		"shared": folderOf(t, map[string]string{"d.yaml": numbered("S503")}), "refunds/up": dir, ".#a.yaml": "ann@host.1",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	if all, err := ReadDir(dir); err != nil || len(all) != 4 {
		t.Errorf("got %d scenarios, %v", len(all), err)
	}
}

func TestNoFileIsPassedOver(t *testing.T) {
	_, drill := sampleDrill(t)
	for text, read := range map[string]func(string) error{
		numbered("S500"): func(dir string) error { _, err := ReadDir(dir); return err },
		drill:            func(dir string) error { _, err := Drills(dir); return err },
	} {
		for _, name := range []string{"e.yaml.txt", "S505", "sub/f.ymal", "g.json", ".h.yaml", "i.yaml.bak", "j.md"} {
			dir := folderOf(t, map[string]string{name: text})
			if err := read(dir); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, name)+" would not be played") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		for _, between := range []string{"---\n", "---\n---\n"} {
			err := read(folderOf(t, map[string]string{"two.yaml": text + between + text}))
			if err == nil || !strings.Contains(err.Error(), "a second document") {
				t.Errorf("after %q: got %v", between, err)
			}
		}
	}
}

func TestAFileCannotHideBehindAnothersID(t *testing.T) {
	path := filepath.Join(folderOf(t, map[string]string{"mine.yaml": numbered("S012")}), "mine.yaml")
	if _, err := Select(Builtin(), []string{"S012", path}); err == nil || !strings.Contains(err.Error(), "is also S012") {
		t.Errorf("got %v", err)
	}
}
