package process

import (
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/tape/event"
)

// A crashReport is how a language says, last on stderr, that an error went uncaught.
type crashReport struct {
	// hasPreload means that the language's preload knows better, if it was loaded.
	hasPreload bool
	pattern    *regexp.Regexp // its groups make the headline
}

var crashReports = sync.OnceValue(func() []crashReport {
	report := func(hasPreload bool, pattern string) crashReport {
		return crashReport{hasPreload, regexp.MustCompile(`(?m)` + pattern)}
	}
	// What `go run`, npm, yarn, pnpm, make and the shell add after a failure.
	const end = `(?:\s*^(?:exit status |npm (?:ERR!|error)|error Command failed|info Visit| ?ELIFECYCLE|make.*\*\*\*|Aborted).*)*\s*\z`
	return []crashReport{
		// Node
		report(true, `^ *\^+\n+(.+)\n(?s:.*)^Node\.js v\d.*`+end),
		report(false, `^(FATAL ERROR: .*out of memory)\n`),
		// Python
		report(
			true,
			`^(?:  \+ Exception Group )?Traceback \(most recent call last\):\n(?:  .*\n)+?(?:  \| )?([\w.]+(?:: .*)?)\n(?:  .*\n)*`+end,
		),
		// Ruby
		report(
			false,
			`^\S.*?:\d+:in [^:]+(?:::[^:]+)*: (.+ \([A-Z][\w:]*\))\n(?:.*\n){0,8}?(?:(?:\t(?:from | \.\.\.)|\S.*:\d+:in ).*\n)*`+end,
		),
		// Go
		report(
			false,
			`^((?:panic|fatal error): .+)\n(?:.*\n){0,20}?goroutine \d+ .*\n(?:(?:goroutine |created by |runtime stack|\.\.\.|\t|\S+\(.*\)$).*\n|\n)+`+end,
		),
		// Java
		report(false, `^Exception in thread "main" (.+)\n(?:.*\n){0,8}?(?:(?:\t|Caused by: ).*\n)+`+end),
		// Rust
		report(
			false,
			`^thread 'main'(?: \(\d+\))? (panicked at .+)\n(.*)\n(?:.*\n){0,8}?(?:(?:note: |stack backtrace|  ).*\n)*`+end,
		),
	}
})

var faultSignals = map[syscall.Signal]bool{
	syscall.SIGSEGV: true, syscall.SIGBUS: true, syscall.SIGILL: true, syscall.SIGFPE: true, syscall.SIGABRT: true,
}

// crash returns the headline of the uncaught error that ended a command, if one did.
//
// The outermost Node or Python process writes the crash file as it exits,
// with a headline or with nothing.
func crash(result reaper.Result, stderr, crashFile string) string {
	if result.Code == 0 {
		return ""
	}
	written, err := os.ReadFile(crashFile)
	if len(written) > 0 {
		return headline(string(written))
	}
	stderr = strings.ReplaceAll(stderr, "\r\n", "\n")
	for _, report := range crashReports() {
		if report.hasPreload && err == nil {
			continue
		}
		if groups := report.pattern.FindStringSubmatch(stderr); groups != nil {
			return headline(strings.Join(groups[1:], " "))
		}
	}
	if faultSignals[result.Signal] {
		return "signal: " + result.Signal.String()
	}
	return ""
}

func headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return event.Shorten(line, 300)
}

// serverCrash returns the headline of an uncaught error that ended a Node or Python process that took
// requests. That is a crash whoever started the process, and whatever that one made of it.
func serverCrash(witnessFile string) string {
	witness, _ := os.ReadFile(witnessFile) // there is none unless one crashed
	return headline(string(witness))
}

// reportedCrash looks on stderr alone, for a process whose exit nobody saw.
func reportedCrash(stderr string) string { return crash(reaper.Result{Code: 1}, stderr, "") }
