package fault

import "github.com/mishap-dev/mishap/tape/event"

// failpoint lets the agent's own code fail, so unlike write-fails it can panic.
var failpoint = &Fault{
	Name: "failpoint", Layer: Orchestration, On: []Role{OnLedger, OnCheckpoint}, Needs: "failpoints", OnRequest: true,
	Summary: "the failpoint of a ledger or checkpoint write is enabled once; `mishap list failpoints` names the steps",
	Hows:    []string{"return", "panic"},
	Apply: func(h *Hit) *event.Reply {
		term := "1*" + h.How
		h.Fire("the failpoint was set to " + term)
		h.EnableFailpoint(h.Step, term)
		return nil
	},
}
