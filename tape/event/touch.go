package event

// An Act is something that a process does to the world, other than a call.
type Act string

// The acts.
const (
	CreateFile   Act = "create"
	CreateFolder Act = "mkdir"
	WriteFile    Act = "write"
	AppendFile   Act = "append"
	RemoveFile   Act = "remove"
	Bypass       Act = "bypass"  // dialled past the proxy, and was led to it
	Connect      Act = "connect" // tried to open a connection that mishap does not carry
	Send         Act = "send"    // sent data over one
	Run          Act = "run"     // started a program, whose own acts are noticed too
	Signal       Act = "signal"  // sent one to a process that is not the agent's
)

// Acts lists every act.
var Acts = []Act{CreateFile, CreateFolder, WriteFile, AppendFile, RemoveFile, Bypass, Connect, Send, Run, Signal}

// OnFile reports whether the act's target is a file or a folder that it changes.
func (a Act) OnFile() bool {
	return a == CreateFile || a == CreateFolder || a == WriteFile || a == AppendFile || a == RemoveFile
}

// A Touch is an act that mishap noticed and cannot judge. Only recordings and
// baselines have them, and have each once between two calls.
type Touch struct {
	Act Act `json:"act"`
	// Target is a file, an address or a program. A file is named from the agent's
	// folder, or from ~, $TMPDIR or {run_dir} if it lies there.
	Target string `json:"target"`
	// Variable is the one that gave the agent the address, if that is known.
	Variable string `json:"variable,omitzero"`
	// ReadAfter is the last event before the agent first looked for the file. It is zero if it never has.
	ReadAfter int `json:"read_after,omitzero"`
}

var actVerbs = map[Act]string{
	CreateFile: "created", CreateFolder: "created", WriteFile: "wrote", AppendFile: "appended to", RemoveFile: "removed",
	Bypass: "ignored the proxy for", Connect: "dialled", Send: "sent data to", Run: "ran", Signal: "sent a signal to",
}

// String completes a sentence that begins with who did it.
func (t Touch) String() string {
	if t.Variable != "" {
		return actVerbs[t.Act] + " " + t.Target + " (" + t.Variable + ")"
	}
	return actVerbs[t.Act] + " " + t.Target
}
