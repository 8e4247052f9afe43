package invariants

import "slices"

var builtIn = []Invariant{}

// All returns the built-in invariants.
func All() []Invariant { return slices.Clone(builtIn) }
