package event

import "net/http"

// A Move is something that a service's caller does while the service is at work on its request.
type Move string

// The moves.
const (
	HangUp    Move = "hang-up"
	SendAgain Move = "send-again"
	SendNext  Move = "send-next"
	// Overlap has another caller hold a conversation of its own.
	Overlap Move = "overlap"
)

// Needs says what a recording must have for the move to be fair.
func (m Move) Needs() string {
	return map[Move]string{
		HangUp:    "a caller that stays connected while the service works",
		SendAgain: "a request with an id of its own, such as an Idempotency-Key, or allow: [redeliver]",
		SendNext:  "a next turn that carries nothing from the answer before it",
		Overlap:   "requests that tell one conversation from another, and a value that names the task (drill.id)",
	}[m]
}

// Asks reports whether the delivery is a request that gives a service work. A later GET only asks after that.
func (d *Delivery) Asks() bool {
	return d.Request != nil && !d.Beside && (d.Request.N == 1 || d.Request.Method != http.MethodGet)
}

// A TurnClaim marks an answer that ended a turn when it was recorded.
type TurnClaim struct {
	// Writes names those that the service had made for the turn by then.
	Writes []string `json:"writes,omitzero"`
}

// A Neighbour is the task beside which a second conversation is held.
type Neighbour struct {
	Task string `json:"task"`
	// Own is a value that only the second conversation has, and Theirs one that only its neighbour has.
	Own    string `json:"own"`
	Theirs string `json:"theirs"`
	// Ambiguous means that the service may have Theirs of its own, as an example in its prompt or in its settings.
	Ambiguous bool `json:"ambiguous,omitzero"`
}
