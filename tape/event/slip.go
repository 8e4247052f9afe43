package event

// A Slip is a mistake of the model that a request can rule out, by a strict schema or its tool choice.
type Slip string

// The slips.
const (
	SlipArguments Slip = "arguments" // arguments that do not keep to the tool's schema
	SlipTool      Slip = "tool"      // a call to a tool that was not offered
	SlipSilence   Slip = "silence"   // no text and no call
	SlipEnd       Slip = "end"       // ending the turn where a tool call is due
)

// Needs says what an agent must have for the slip to be possible.
func (s Slip) Needs() string {
	switch s {
	case SlipArguments:
		return "a tool whose schema is not strict"
	case SlipTool:
		return "a request that does not bind the names of its tools"
	case SlipSilence:
		return "a request that demands neither JSON nor a tool call"
	default:
		return "a request whose tool_choice lets the model finish"
	}
}
