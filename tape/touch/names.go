package touch

import (
	"path"
	"regexp"
	"strings"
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

var (
	nameWord = regexp.MustCompile(`[A-Za-z0-9]+`)
	// chosenWord is one that a person would write: ledger, v2 or Orders, and not A100, 2026 or x7Kq.
	chosenWord = regexp.MustCompile(`^([A-Z]?[a-z]{2,})+[0-9]?$|^[A-Z]+$|^[a-z][0-9]?$`)
	hexWord    = regexp.MustCompile(`(?i)^[0-9a-f]{8,}$`)
)

// Family names a file together with those that differ from it only in a made-up part, such as an id or a date:
// "outbox/mail-*.json". Most files are a family of their own.
func Family(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		extension := path.Ext(part)
		if !chosenWord.MatchString(strings.TrimPrefix(extension, ".")) {
			extension = ""
		}
		for _, at := range nameWord.FindAllStringIndex(part, -1) {
			if word := part[at[0]:at[1]]; !chosenWord.MatchString(word) || hexWord.MatchString(word) {
				parts[i] = part[:at[0]] + "*" + extension
				break
			}
		}
	}
	return strings.Join(parts, "/")
}

// IsLog reports whether a file is named like a log.
func IsLog(name string) bool { return logName.MatchString(name) }

var draftName = regexp.MustCompile(`(?i)([._-]tmp|\.temp)([._-][^/]*)?$|\.(new|next|part|partial|swp|bak|old)$|~$|` +
	`(^|/)\.?tmp[a-z0-9_]{6,}(\.\w+)?$|\.(jsonl?|csv|txt|ya?ml)\.[^/]*[0-9][^/]{4,}$`)

// IsDraft reports whether a file is named like one that is written to be renamed over another, or like a spare copy.
func IsDraft(name string) bool { return draftName.MatchString(name) }
