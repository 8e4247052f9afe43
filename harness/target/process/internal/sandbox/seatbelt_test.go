package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestAPathIsNeverPartOfTheProfile(t *testing.T) {
	const path = `/tmp/a") (allow default`
	args := seatbelt(Rules{Offline: true, Writable: []string{path}, Sockets: []string{"/tmp/db"}, Ports: []int{8080}})
	if want := []string{"-D", "PATH0=" + path, "-D", "PATH1=/tmp/db", "-p"}; !slices.Equal(args[:len(args)-1], want) {
		t.Errorf("got %q", args)
	}
	// The last rule that matches decides.
	rest := args[len(args)-1]
	for _, rule := range []string{"(allow default)", "(deny file-write*)", `"PATH0"`, "(deny network-outbound)", "localhost:8080", `"PATH1"`} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", rule, args[len(args)-1])
		}
	}
}
