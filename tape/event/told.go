package event

// Results is what a model call says of the tool calls before it, as the stand-ins compared
// it with the recording. Only a call that follows a fault has it.
type Results struct {
	// Of is the model call whose answer asked for them.
	Of   int    `json:"of"`
	Told []Told `json:"told"`
}

// A Told is the result of a tool call that makes requests.
type Told struct {
	Tool string `json:"tool"`
	// Steps are the call's requests. Maybe are those whose failure may be the call's even if a later attempt
	// succeeds: another call's that could be this one's, and its own that a good run makes more than once.
	Steps []string `json:"steps"`
	Maybe []string `json:"maybe,omitzero"`
	As    Telling  `json:"as,omitzero"`
	// Whose is the tool whose result it is, if it is another call's.
	Whose string `json:"whose,omitzero"`
}

// A Telling is how a result compares with the recorded one. It is empty if that is unclear.
type Telling string

// The tellings.
const (
	AsUsual    Telling = "usual"
	AsError    Telling = "error"
	AsNothing  Telling = "nothing" // it is blank, or the call has gone from the history
	AsAnothers Telling = "anothers"
	AsEarlier  Telling = "earlier" // it is that of a call in an earlier answer
)
