package sandbox

import (
	"fmt"
	"strings"
)

// seatbelt returns the arguments that have macOS's sandbox-exec enforce the
// rules. Paths go in as parameters, so that none is read as part of the profile.
func seatbelt(rules Rules) (args []string) {
	profile := []string{"(version 1)", "(allow default)"}
	parameter := func(path string) string {
		name := fmt.Sprintf("PATH%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(subpath (param %q))", name)
	}
	if rules.Writable != nil {
		profile = append(profile, "(deny file-write*)",
			`(allow file-write* (regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|dtracehelper|fd/[0-9]+)$"))`)
		for _, path := range rules.Writable {
			profile = append(profile, "(allow file-write* "+parameter(path)+")")
		}
	}
	if rules.Offline {
		profile = append(profile, "(deny signal)", "(allow signal (target same-sandbox))", "(deny network-outbound)")
		for _, port := range rules.Ports {
			profile = append(profile, fmt.Sprintf(`(allow network-outbound (remote ip "localhost:%d"))`, port))
		}
		for _, path := range rules.Sockets {
			profile = append(profile, "(allow network-outbound (remote unix-socket "+parameter(path)+"))")
		}
	}
	return append(args, "-p", strings.Join(profile, "\n"))
}
