// Package conformance has only a test, which feeds every kind of reply that mishap
// makes to the official SDKs, with their validation on.
package conformance
