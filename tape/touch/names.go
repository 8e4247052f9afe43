package touch

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// toolchain matches where compilers, interpreters and package managers keep what they make.
var toolchain = regexp.MustCompile(`(^|/)(__pycache__|site-packages|\.venv|\.(pytest|mypy|ruff)_cache|\.pyenv` +
	`|node_modules|node-compile-cache|tsx-\d+|\.npm|\.nvm|\.bun|\.yarn|\.pnpm-store|\.next` +
	`|go-build\d*|go/(pkg|telemetry)|\.cargo|\.rustup|target/(debug|release|classes)` +
	`|\.m2|\.gradle|hsperfdata_[^/]*|\.gem|\.bundle|\.nuget|\.dotnet` +
	`|(\.cache|Caches|\.local/share)/(uv|pip|pypoetry|node|pnpm|yarn|deno|fontconfig))(/|$)`)

// IsToolchain reports whether a file, named as on a tape, is a language's and
// not the agent's. Such files stay off tapes, and all runs share their changes.
func IsToolchain(name string) bool { return toolchain.MatchString(name) }

var (
	logWords   = strings.Fields("log logs trace traces metrics telemetry coverage")
	cacheWords = strings.Fields("cache caches lock pid shm")
	stateWords = strings.Fields("state states checkpoint checkpoints ckpt journal session sessions progress resume " +
		"snapshot history transcript messages conversation conversations thread threads done processed seen idempotency")
)

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// namedLike looks at the name of a file and of its folder: those further up say nothing about it.
func namedLike(name string, words []string) bool {
	folder := strings.ToLower(strings.TrimPrefix(path.Base(path.Dir(name)), "."))
	return slices.Contains(words, folder) || slices.ContainsFunc(word.FindAllString(path.Base(name), -1), func(w string) bool {
		return slices.Contains(words, strings.ToLower(w))
	})
}

// IsLog reports whether a file is named like a log.
func IsLog(name string) bool { return namedLike(name, logWords) }

func isCache(name string) bool {
	return namedLike(name, cacheWords) || strings.Contains("/"+name, "/.cache/")
}
