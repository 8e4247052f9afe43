package event

import "slices"

// History says what is wrong with the conversation that was sent to a model,
// including the part that the server holds.
type History struct {
	Calls int `json:"calls"`
	// How tool calls and results pair up, which is the same on every wire. The
	// lists hold call ids, or tool names on a wire without ids.
	Unanswered []string `json:"unanswered,omitzero"`
	Repeated   []string `json:"repeated,omitzero"` // answered more than once
	Unasked    []string `json:"unasked,omitzero"`  // a result with no call
	// Broken lists what breaks the provider's own rules. A gateway that speaks its wire may accept that.
	Broken []Flaw `json:"broken,omitzero"`
}

// A Flaw is one place where a history breaks a rule.
type Flaw struct {
	Code Code `json:"code"`
	// Of is the tool call or item that it concerns, if any.
	Of string `json:"of,omitzero"`
	// At counts the messages before it, as the wire lists them. It is 0 for a flaw in the pairing.
	At int `json:"at,omitzero"`
}

// Unpaired lists the flaws in the pairing of calls and results. A nil history has none.
func (h *History) Unpaired() (flaws []Flaw) {
	if h == nil {
		return nil
	}
	add := func(code Code, labels []string) {
		for _, label := range labels {
			flaws = append(flaws, Flaw{Code: code, Of: label})
		}
	}
	add(CodeResultMissing, h.Unanswered)
	add(CodeResultRepeated, h.Repeated)
	add(CodeResultUnasked, h.Unasked)
	return flaws
}

// Flaws lists all the flaws. A nil history has none.
func (h *History) Flaws() []Flaw {
	if h == nil {
		return nil
	}
	return slices.Concat(h.Unpaired(), h.Broken)
}
