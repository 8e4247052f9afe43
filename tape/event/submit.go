package event

import "net"

// Submit is the method of the two messages by which a worker gets a task: the submit line, and that line's output.
const Submit = "SUBMIT"

// IsSubmit reports whether the message is a submit line or its output. A nil one is not.
func (m *Message) IsSubmit() bool { return m != nil && m.Method == Submit }

// A Broker is a server through which a recorded submit line reached the worker.
type Broker struct {
	// Address is a host and port, or a socket file. Variable is the one that held it, if any.
	Address  string `json:"address"`
	Variable string `json:"variable,omitzero"`
	// Redis means that an empty Redis can take its place.
	Redis bool `json:"redis,omitzero"`
	// File means that Address is a file which the line wrote, such as an SQLite queue. It is named as in a [Touch].
	File bool `json:"file,omitzero"`
}

// IsAt goes by the port alone, since a dial may show a number where a variable has a name.
func (b Broker) IsAt(address string) bool {
	_, port, _ := net.SplitHostPort(b.Address) // a socket file has none
	_, other, _ := net.SplitHostPort(address)
	return b.Address == address || port != "" && port == other
}
