package fault

var repeatCall = &Fault{
	Name: "repeat-call", Layer: Model, On: []Role{OnDecision}, Span: Sticky,
	Summary: "the model makes the same tool call forever",
	Apply:   again("the model is stuck on one call", nil),
}
