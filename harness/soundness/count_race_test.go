//go:build race

package soundness

// The race detector makes each run several times slower.
const usualShapes = "100"
