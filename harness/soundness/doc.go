// Package soundness has only tests. They generate agents of many shapes, record
// each, and play faults at it as `go test` does for a user's agent: no sound agent
// may be blamed, and one that lacks a safeguard must be.
//
// MISHAP_SHAPES sets how many sound agents are tried, MISHAP_FLAWED_SHAPES how
// many for each missing safeguard, and -rapid.seed which.
package soundness
