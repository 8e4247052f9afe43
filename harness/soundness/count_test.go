//go:build !race

package soundness

const usualShapes = "300"
