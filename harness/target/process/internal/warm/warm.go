// Package warm saves a Python agent the time that it takes to import its packages. It works on Linux.
//
// A [Witness] follows the imports of one cold start, and makes a [Plan] of those that can be done
// ahead of time. A [Template] is the same interpreter with the same command line. It does those
// imports, in a sandbox of its own, and stops short of the agent's code.
//
// A warm start begins like a cold one, with whatever launchers the command has. Once its Python is
// up, that becomes a stub. The template forks, the [Fork] enters the stub's namespaces and the
// start's sandbox, and Python's start-up goes on there. The stub passes signals on, and ends as the fork does.
//
// The other side is preload/mishap_warm.
package warm

import (
	"bufio"
	"encoding/json"
	"net"
)

// Variable holds the path of the socket on which a Python process asks for its role.
const Variable = "MISHAP_WARM"

// The roles. A process that is given none starts cold.
const (
	roleWitness  = 'W'
	roleTemplate = 'T'
	roleStub     = 'S'
)

// A hello opens each connection to the socket.
type hello struct {
	PID int
	// Line is the descriptor of the connection.
	Line int
	// Arguments is how many words of its command line are for the script, and not for Python.
	Arguments int
}

// A message is what a connection to the socket carries: a hello, or the news of a process that has its role.
type message struct {
	hello
	// A witness sends these before and after each import.
	Begins bool
	Step   *step
	// Sets comes from a witness or a fork.
	Sets *setting
}

// A step is one import of a package that is not part of another's, and what came of it.
type step struct {
	Name    string
	Failed  bool
	Seconds float64 // of CPU
	// Modules were loaded by the step, and Earlier since the one before.
	Modules, Earlier map[string]module
	// Variables were read or set. Scans means that the step went through all of them.
	Variables []string
	Scans     bool
	// Changes came before the step, and it may depend on them.
	Changes []change
	// Overwrote has those of the agent's settings that a template's step has changed.
	Overwrote []string

	settings settings // all that the agent has made by then
	created  []string // paths
	looked   []string // paths
	borrowed []string // temporary files
	touched  string   // the first thing that it changed or dialled
}

type module struct{ File, Loader string }

// A change is a patch or a setting that is not the work of an import. Module has it, unless it is the process's.
type change struct{ Module, Name string }

// A line is a connection to a Python process, which carries JSON.
type line struct {
	*net.UnixConn
	reader *bufio.Reader
}

func newLine(conn net.Conn) line { return line{conn.(*net.UnixConn), bufio.NewReader(conn)} }

func (l line) receive(into any) error {
	text, err := l.reader.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func (l line) send(value any) error { return json.NewEncoder(l).Encode(value) }

func (l line) assign(role byte) error {
	_, err := l.Write([]byte{role})
	return err
}
