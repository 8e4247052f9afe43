package reaper

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Rest looks at the process's threads, but for the given ones. Two looks have the same mark only if none ran between.
func (p Process) Rest(except []int) (rest Rest, mark string) {
	threads := "/proc/" + strconv.Itoa(p.ID) + "/task/"
	for _, thread := range names(threads) {
		if id, _ := strconv.Atoi(thread); slices.Contains(except, id) {
			continue
		}
		const number, futexTimeout = 0, 4
		call := strings.Fields(string(read(threads + thread + "/syscall")))
		switch {
		case len(call) == 1: // "running"
			return Running, ""
		case len(call) <= futexTimeout || call[number] != strconv.Itoa(unix.SYS_FUTEX) || call[futexTimeout] != "0x0":
			rest = Waiting
		default:
			_, switches, found := strings.Cut(string(read(threads+thread+"/status")), "voluntary_ctxt_switches")
			if mark += thread + switches; !found {
				rest = Waiting
			}
		}
	}
	return rest, mark
}
