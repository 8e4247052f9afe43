package event

// Match says how surely a request was tied to the plan. It is empty where there is no plan.
type Match string

// The matches.
const (
	// Exact means that nothing but this step could be meant, though the words may differ.
	Exact Match = "exact"
	// Inferred means that the step is a guess. No violation may rest on it.
	Inferred Match = "inferred"
	// Unmatched means that the plan has no such step: the call is a new intent, or has no answer.
	Unmatched Match = "none"
)
