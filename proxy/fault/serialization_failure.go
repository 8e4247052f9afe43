package fault

import (
	"errors"

	"github.com/mishap-dev/mishap/tape/event"
)

// ErrConflict is how a commit fails that clashed with another transaction.
var ErrConflict = errors.New("mishap: injected serialization failure")

// At a lower level of isolation, a commit cannot fail in this way.
var serializationFailure = &Fault{
	Name: "serialization-failure", Layer: Orchestration, On: []Role{OnCommit}, Err: ErrConflict,
	Summary:   "a serializable transaction is rolled back at its commit, and may be run again",
	FitsPoint: func(point *event.Point) bool { return point.Serializable }, Lacking: "a serializable transaction",
	Apply: storeError("the transaction was rolled back, as if it had clashed with another"),
}
