package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// Mistake is an error at the value that a path of keys and list indexes leads to.
func (f *File) Mistake(problem string, path ...any) error {
	return f.Source.Place(&yamlfile.Mistake{Path: path, Problem: problem})
}

// checkMisnamed refuses a file beside path that can only have been meant as mishap.yaml.
func checkMisnamed(path string) error {
	misnamed := regexp.MustCompile(`(?i)^\.?mishap\.(ya?ml|toml)(\.txt|\.ya?ml)?$`)
	own, missing := os.Stat(path)
	for _, other := range beside(path) {
		if filepath.Base(path) != Name || !misnamed.MatchString(filepath.Base(other)) {
			continue
		}
		switch info, err := os.Stat(other); {
		case err != nil || missing == nil && os.SameFile(own, info): // by a link, or as letter case is ignored
		case missing == nil:
			return fmt.Errorf("%s is not read, because %s is there too; merge the two, or remove one", other, path)
		default:
			return fmt.Errorf("%s is not read: the file is YAML, and its name is %s; rename it", other, Name)
		}
	}
	return nil
}

// Nearly returns a sentence about a file that may be a misspelt mishap.yaml, or "".
func Nearly() string {
	if near := yamlfile.Misspelt(Name, beside(Name)); near != "" {
		return fmt.Sprintf(". If %s is meant to say what to test, rename it to %s", near, Name)
	}
	return ""
}

// CheckFolder refuses a folder of scenarios or drills that is missing, as its files would be left out in
// silence. The flag, if it was given, named it. The usual folder may be missing, unless it seems misspelt.
func (f *File) CheckFolder(key, flag, folder, usual string) error {
	info, err := os.Stat(folder)
	if err == nil && info.IsDir() {
		return nil
	}
	others := slices.DeleteFunc(beside(folder), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir()
	})
	problem := fmt.Sprintf("there is no folder %s%s", folder, yamlfile.DidYouMean(folder, others))
	switch near := yamlfile.Misspelt(usual, others); {
	case flag != "":
		return fmt.Errorf("--%s: %s", key, problem)
	case folder != usual:
		return f.Mistake(problem, key)
	case near != "":
		return fmt.Errorf("%s is not read; rename it to %s, or name it as `%s` in %s", near, usual, key, Name)
	}
	return nil
}

// beside lists what is in the same folder as path.
func beside(path string) (paths []string) {
	dir := filepath.Dir(filepath.Clean(path))
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be suggested
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
