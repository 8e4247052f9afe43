package warm

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A process is one that waits for mishap, so that what /proc shows of it holds still.
type process int

func (p process) path(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// These find nothing once the process is gone.

func (p process) read(name string) string {
	data, _ := os.ReadFile(p.path(name))
	return string(data)
}

func (p process) link(name string) string {
	target, _ := os.Readlink(p.path(name))
	return target
}

func (p process) count(folder string) int {
	entries, _ := os.ReadDir(p.path(folder))
	return len(entries)
}

func (p process) words(name string) []string {
	return strings.Split(strings.TrimSuffix(p.read(name), "\x00"), "\x00")
}

func (p process) status() map[string]string {
	fields := map[string]string{}
	for text := range strings.Lines(p.read("status")) {
		name, value, _ := strings.Cut(text, ":")
		fields[name] = strings.TrimSpace(value)
	}
	return fields
}

// descriptors lists those besides the standard ones and the line to mishap. Some come from whatever started mishap.
func (p process) descriptors(line int) string {
	var all []string
	entries, _ := os.ReadDir(p.path("fd"))
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 && fd != line {
			all = append(all, entry.Name(), p.link("fd/"+entry.Name()))
		}
	}
	return strings.Join(all, " ")
}

// leftovers says what the process has come to hold that its forks would share or lose.
func (l launch) leftovers() string {
	switch p := process(l.PID); {
	case p.descriptors(l.Line) != l.inherited["descriptors"]:
		return "leaves a file or a socket open"
	case p.read("task/"+strconv.Itoa(int(p))+"/children") != "":
		return "leaves a process running"
	case strings.Contains(p.read("maps"), " rw-s "):
		return "maps shared memory"
	case p.count("task") > 1:
		return "starts a thread"
	}
	return ""
}

// A launch is how a Python process was started.
type launch struct {
	hello
	// argv is the interpreter's part of the command line, up to the script or the module. Arguments are the rest.
	argv, arguments []string
	dir             string
	env             map[string]string
	// inherited is what else the process got from its parent, and a fork would get from the template.
	inherited map[string]string
	// ignored are signals, as for a command that a shell runs in the background.
	ignored []int
}

// lastSignal ends the standard ones. The next two are the C library's, which ignores them in what it spawns.
const lastSignal = 31

var errStreams = errors.New("the command gives Python input, or sends its output to a file")

func readLaunch(h hello) (launch, error) {
	p := process(h.PID)
	words := p.words("cmdline")
	cut := len(words) - h.Arguments
	if cut < 1 || cut > len(words) {
		return launch{}, errors.New("its command line cannot be read")
	}
	l := launch{
		hello: h, argv: words[:cut], arguments: words[cut:], dir: p.link("cwd"),
		env: map[string]string{}, inherited: map[string]string{},
	}
	for _, entry := range p.words("environ") {
		name, value, _ := strings.Cut(entry, "=")
		l.env[name] = value
	}
	for _, name := range []string{"exe", "cwd", "root", "ns/mnt", "ns/pid", "ns/ipc", "ns/uts"} {
		l.inherited[name] = p.link(name)
	}
	l.inherited["descriptors"] = p.descriptors(h.Line)
	status := p.status()
	for _, name := range []string{"Umask", "Uid", "Gid", "SigBlk", "Cpus_allowed", "Seccomp_filters"} {
		l.inherited[name] = status[name]
	}
	mask, _ := strconv.ParseUint(status["SigIgn"], 16, 64)
	for signal := 1; signal <= lastSignal; signal++ {
		if mask>>(signal-1)&1 != 0 {
			l.ignored = append(l.ignored, signal)
		}
	}
	// Python has made its streams by now, to fit these kinds of file.
	isPipe := func(name string) bool { return strings.HasPrefix(p.link(name), "pipe:") }
	if p.link("fd/0") != os.DevNull || !isPipe("fd/1") || !isPipe("fd/2") {
		return l, errStreams
	}
	return l, nil
}

func (l launch) sameProgram(other launch) bool { return slices.Equal(l.argv, other.argv) }

// inheritsLike says how a process differs from another in what a fork cannot change.
func (l launch) inheritsLike(other launch) error {
	for name, value := range l.inherited {
		if other.inherited[name] != value {
			return fmt.Errorf("the command gives Python its own %s", name)
		}
	}
	return nil
}
