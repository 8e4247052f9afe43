package touch

import (
	"regexp"
)

// toolchain matches where compilers, interpreters and package managers keep what they make.
var toolchain = regexp.MustCompile(`(^|/)(__pycache__|site-packages|\.venv|\.(pytest|mypy|ruff)_cache|\.pyenv` +
	`|node_modules|node-compile-cache|tsx-\d+|\.npm|\.nvm|\.bun|\.yarn|\.pnpm-store|\.next` +
	`|go-build\d*|\.?gocache|go/(pkg|telemetry)|\.cargo|\.rustup|target/(debug|release|classes)` +
	`|\.m2|\.gradle|hsperfdata_[^/]*|\.gem|\.bundle|\.nuget|\.dotnet` +
	`|(\.cache|Caches|\.local/share)/(uv|pip|pypoetry|node|pnpm|yarn|deno|fontconfig))(/|$)`)

// IsToolchain reports whether a file, named as on a tape, is a language's and
// not the agent's. Such files stay off tapes, and all runs share their changes.
func IsToolchain(name string) bool { return toolchain.MatchString(name) }

// These match a file's name, or its folder's. Those further up say nothing about it.
var (
	logName   = regexp.MustCompile(`(?i)\.log(\.[^/]*)?$|(^|/)\.?(logs?|traces?|coverage)([^a-z/][^/]*|/[^/]*)?$`)
	cacheName = regexp.MustCompile(`(?i)(^|[^a-z])caches?([^a-z/][^/]*|/[^/]*)?$|(^|/)\.cache/`)
	// lockName has the files that only keep processes apart, and git's index, which even a look brings up to date.
	lockName       = regexp.MustCompile(`(?i)\.(lock|pid)$|-shm$|^/dev/shm/|(^|/)\.git/index$`)
	checkpointName = regexp.MustCompile(`(?i)(checkpoints?|ckpt)([^a-z/][^/]*|/[^/]*)?$`)
	stateName      = regexp.MustCompile(`(?i)(^|/)\.?((agent|run|task|job)[-_.]?)?` +
		`(state|journal|sessions?|progress|resume|done|processed|seen|idempotency)([^a-z/][^/]*|/[^/]*)?$`)
)

// IsLog reports whether a file is named like a log.
func IsLog(name string) bool { return logName.MatchString(name) }
