package process

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

var crashSamples = map[string]string{
	"Exception in thread \"main\" java.lang.IllegalStateException: no order\n\tat Agent.main(Agent.java:3)\nCaused by: java.io.IOException\n\t... 1 more\n": "java.lang.IllegalStateException: no order",
	"java.lang.IllegalStateException: logged\n\tat Agent.main(Agent.java:3)\n":                                                                              "",
	"\nthread 'main' (41) panicked at src/main.rs:2:5:\nno order\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n":          "panicked at src/main.rs:2:5: no order",
	"Error: no order\n": "",
	"panic: no order\n\ngoroutine 1 [running]:\nmain.main()\n\t/a/main.go:3 +0x25\nexit status 2\n":                "panic: no order",
	"a.rb:1:in 'Shop::Client#get': refused (Errno::ECONNREFUSED)\r\n\tfrom a.rb:2:in '<main>'\r\n":                 "refused (Errno::ECONNREFUSED)",
	"Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 'k'\nERROR giving up politely\n": "",
}

func TestCrashReportsAreReadFromStderr(t *testing.T) {
	for stderr, want := range crashSamples {
		equal(t, crash(reaper.Result{Code: 1}, "earlier output\n"+stderr, ""), want)
		equal(t, crash(reaper.Result{}, stderr, ""), "")
	}
}

func FuzzCrash(f *testing.F) {
	for stderr := range crashSamples {
		f.Add(stderr)
	}
	f.Fuzz(func(t *testing.T, stderr string) {
		if got := crash(reaper.Result{Code: 1}, stderr, ""); len(got) > 310 || strings.Contains(got, "\n") {
			t.Errorf("%q is no headline", got)
		}
	})
}
