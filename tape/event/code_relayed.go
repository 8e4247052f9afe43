package event

// Findings about what an agent passes on: the model's words, and its tools' results.
var (
	CodeAnswerDoubled = findingCode("answer-doubled", "answer-intact", "model",
		"the user got the text of an attempt that broke off and then the answer, or the answer twice")
	CodeAnswerGarbled = findingCode("answer-garbled", "answer-intact", "model",
		"the user got the answer with broken characters")
	CodeAnswerLost = findingCode("answer-lost", "answer-intact", "model",
		"the model gave its whole answer, and the user got only pieces of it, or none")
	CodeAnswerStale = findingCode("answer-stale", "answer-intact", "model",
		"the user got an earlier turn's answer in place of this turn's")
	CodeTextDoubled = findingCode("text-doubled", "effect-intact", "call",
		"a write carried the text of an attempt that broke off, and then the whole text")
	CodeTextGarbled = findingCode("text-garbled", "effect-intact", "call",
		"a write carried the model's text with broken characters")
	CodeTextLost = findingCode("text-lost", "effect-intact", "call",
		"a write carried a text that the model gave in full, with pieces missing or out of order")
	CodeResultLost = findingCode("result-lost", "result-intact", "kind of call",
		"a tool call succeeded, and the model got an error or nothing as its result")
	CodeResultSwapped = findingCode("result-swapped", "result-intact", "kind of call",
		"the model got one tool call's result under another's id")
	CodeFailureHidden = findingCode("failure-hidden", "result-intact", "tool",
		"a tool call's write failed, and the model got the result of a success")
	CodeResultNotStored = findingCode("result-not-stored", "result-intact", "store",
		"after a failed write, the agent's store has later entries, and lacks a finished tool call's result")
)
