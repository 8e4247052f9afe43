package fault

import "github.com/mishap-dev/mishap/tape/event"

var (
	storeDown = &Fault{
		Name: "store-down", Layer: Orchestration, On: []Role{OnStore}, Span: Lasting,
		Summary: "the agent's store is unreachable, for a while or for good",
		Apply:   storeError("the store was down"),
	}
	writeFails = &Fault{
		Name: "write-fails", Layer: Orchestration, On: []Role{OnLedger, OnCheckpoint, OnCommit},
		Summary: "a write to the store fails; a database resets the connection before its commit",
		Apply:   storeError("the write failed"),
	}
	writeUnacknowledged = &Fault{
		Name: "write-unacknowledged", Layer: Orchestration, On: []Role{OnLedger, OnCheckpoint, OnCommit},
		Summary:  "a write is stored, and reported as failed; a database resets the connection after its commit",
		Defaults: Params{When: After},
		Apply:    storeError("the write was stored, and the agent saw an error"),
	}
)

func storeError(detail string) func(*Hit) *event.Reply {
	return func(h *Hit) *event.Reply {
		h.Fire(detail)
		return broken(event.Refused)
	}
}
