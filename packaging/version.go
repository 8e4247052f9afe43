package main

import (
	"cmp"
	"regexp"
	"strings"
)

// A version is a build's, in the spellings of git, Python and npm.
type version struct{ git, python, npm string }

var (
	tagged = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.?(\d+))?(?:$|[-+])`)
	words  = regexp.MustCompile(`[a-z0-9]+`)
)

// parseVersion reads what `git describe` prints. Only a build of a tag gets that tag's own version.
func parseVersion(described string) version {
	v, rest := version{git: cmp.Or(described, "unknown"), python: "0.0.0", npm: "0.0.0"}, cmp.Or(described, "unknown")
	if tag := tagged.FindStringSubmatch(rest); tag != nil {
		v.python, v.npm, rest = tag[1], tag[1], rest[len(tag[0]):]
		if stage, number := tag[2], tag[3]; stage != "" {
			v.python += map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[stage] + number
			v.npm += "-" + stage + "." + number
		}
	}
	if parts := words.FindAllString(strings.ToLower(rest), -1); len(parts) > 0 {
		// With a letter first, a commit's id that is all digits is not taken for a number.
		v.python += "+dev" + strings.Join(parts, ".")
		v.npm += "-dev" + strings.Join(parts, "-")
	}
	return v
}
