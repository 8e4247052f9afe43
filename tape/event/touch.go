package event

import (
	"maps"
	"slices"
)

// An Act is something that a process does to the world, other than a call.
type Act string

// The acts.
const (
	CreateFile   Act = "create"
	CreateFolder Act = "mkdir" // or a link, a pipe or a socket
	WriteFile    Act = "write"
	AppendFile   Act = "append"
	ChangeMode   Act = "chmod" // or its owner or times
	RemoveFile   Act = "remove"
	LeaveFile    Act = "leave"    // ended, with a file that it had written holding something of the run
	Connect      Act = "connect"  // opened a connection that mishap does not carry, or tried to
	Send         Act = "send"     // sent data over one
	Bypass       Act = "bypass"   // sent data past the proxy; it was carried, unless the tape has a connect too
	UseDatabase  Act = "database" // connected to one, whose writes are calls
	Run          Act = "run"      // started a program, whose own acts are noticed too
	Signal       Act = "signal"   // sent one to a process that is not the agent's
)

var actVerbs = map[Act]string{
	CreateFile: "created", CreateFolder: "created", WriteFile: "wrote", AppendFile: "appended to",
	ChangeMode: "changed the mode of", RemoveFile: "removed", LeaveFile: "left behind",
	UseDatabase: "used the database at",
	Connect:     "dialled", Send: "sent data to", Bypass: "ignored the proxy for", Run: "ran", Signal: "sent a signal to",
}

// Acts lists every act.
func Acts() []Act { return slices.Sorted(maps.Keys(actVerbs)) }

// OnFile reports whether the act's target is a file or a folder that the agent changes.
func (a Act) OnFile() bool {
	return slices.Contains([]Act{CreateFile, CreateFolder, WriteFile, AppendFile, ChangeMode, RemoveFile, LeaveFile}, a)
}

// A Holding is something of the run that was found in a file.
type Holding string

// The holdings.
const (
	HoldsConversation Holding = "conversation" // the user's prompt, or a tool call as the model gave it
	HoldsAnswer       Holding = "answer"       // the model's last
	HoldsToolNames    Holding = "tools"        // of every tool that was called
	HoldsArguments    Holding = "arguments"    // a value from a tool call
)

// A Touch is an act that mishap noticed and cannot judge. Only recordings and
// baselines have them, and have each once between two calls.
type Touch struct {
	Act Act `json:"act"`
	// Target is a file, an address or a program. A file is named from the agent's
	// folder, or from ~, $TMPDIR or {run_dir} if it lies there.
	Target string `json:"target"`
	// Variable is the one that gave the agent the address, if that is known.
	Variable string `json:"variable,omitzero"`
	// Unanswered means that a dial is known to have found no service.
	Unanswered bool `json:"unanswered,omitzero"`
	// ReadAfter is the last event before the agent first looked for the file. It is zero if it never has.
	ReadAfter int `json:"read_after,omitzero"`
	// Holds says what a file that was left behind holds.
	Holds []Holding `json:"holds,omitzero"`
}

// String completes a sentence that begins with who did it.
func (t Touch) String() string {
	if t.Variable != "" {
		return actVerbs[t.Act] + " " + t.Target + " (" + t.Variable + ")"
	}
	return actVerbs[t.Act] + " " + t.Target
}
