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
)
