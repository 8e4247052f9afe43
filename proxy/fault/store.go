package fault

import "github.com/mishap-dev/mishap/tape/event"

var (
	storeDown = &Fault{
		Name: "store-down", Layer: Orchestration, On: []Role{OnStore}, Span: Lasting,
		Summary:   "the agent's store is unreachable, for a while or for good",
		FitsPoint: onServer, Lacking: aServer,
		Apply: storeError("the store was down"),
	}
	writeFails = &Fault{
		Name: "write-fails", Layer: Orchestration, On: []Role{OnLedger, OnCheckpoint, OnCommit},
		Summary: "a write to the store fails; a database resets the connection before its commit, and a file gives EIO",
		Apply:   storeError("the write failed"),
	}
	writeUnacknowledged = &Fault{
		Name: "write-unacknowledged", Layer: Orchestration, On: []Role{OnLedger, OnCheckpoint, OnCommit},
		Summary:  "a write is stored, and reported as failed; a database resets the connection after its commit",
		Defaults: Params{When: After}, FitsPoint: onServer, Lacking: aServer,
		Apply: storeError("the write was stored, and the agent saw an error"),
	}
)

// onServer leaves out files, which have no connection to break.
func onServer(point *event.Point) bool { return point.File == "" }

const aServer = "a store that is a server, not a file"

func storeError(detail string) func(*Hit) *event.Reply {
	return func(h *Hit) *event.Reply {
		h.Fire(detail)
		return broken(event.Refused)
	}
}
