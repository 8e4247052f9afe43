package process

import (
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"runtime"
	"time"
)

var faketimeLibraries = []string{
	"/usr/lib/*/faketime/libfaketimeMT.so.1",
	"/usr/lib*/faketime/libfaketimeMT.so.1",
	"/usr/local/lib/faketime/libfaketimeMT.so.1",
}

// findFaketime returns the library that warps the agent's clock, if that is asked for.
func findFaketime(o Options) (string, error) {
	switch {
	case o.Warp == 0 || o.Warp == 1:
		return "", nil
	case !(o.Warp > 1 && o.Warp <= 1000):
		return "", usage("--warp must be between 1 and 1000")
	case runtime.GOOS != "linux":
		return "", usage("--warp works only on Linux")
	}
	// Mishap's clock would run fast and the agent's would not, so every timeout would look missing.
	if program, err := o.locate(o.Argv[0]); err == nil {
		if _, err := buildinfo.ReadFile(program); err == nil {
			return "", usage("--warp cannot speed up %s: Go programs do not read the time through libc", o.Argv[0])
		}
	}
	for _, pattern := range faketimeLibraries {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[0], nil
		}
	}
	return "", usage("--warp needs libfaketime: install the faketime package")
}

func (s *start) warp(env environment) {
	env.join("LD_PRELOAD", " ", s.faketime, "")
	env["FAKETIME"] = fmt.Sprintf("%+.3f x%g", time.Until(s.proxy.Clock.Time()).Seconds(), s.Warp)
}
