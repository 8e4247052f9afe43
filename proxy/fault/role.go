package fault

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// A Role picks calls or points by the part that they play, so that one
// scenario fits any agent.
type Role string

// The roles.
const (
	OnCall          Role = "call"           // any model or tool call
	OnModel         Role = "model"          // any model call
	OnDecision      Role = "decision"       // a model call whose answer issues tool calls
	OnReadDecision  Role = "read-decision"  // ... none of which writes
	OnWriteDecision Role = "write-decision" // ... one of which writes
	OnAnswer        Role = "answer"         // a model call that ends a turn, in text or by an output tool
	OnSide          Role = "side"           // a model call of a side conversation, such as for a title
	OnChild         Role = "child"          // a model call of a child agent
	OnHosted        Role = "hosted"         // a model call for which the provider runs a tool that writes
	OnTool          Role = "tool"           // a read, a write or an undo
	OnRead          Role = "read"
	OnWrite         Role = "write"
	OnUndo          Role = "undo"
	OnBatch         Role = "batch"     // a tool call that the model asks for together with another
	OnMCP           Role = mcp.Wire    // a tool call over MCP
	OnHandshake     Role = "handshake" // MCP's initialize, server/discover and tools/list
	OnStore         Role = "store"     // any use of the agent's store
	OnLedger        Role = "ledger"
	OnCheckpoint    Role = "checkpoint"
	OnCommit        Role = "commit"        // a change to a database or a state file that is watched from outside
	OnEffectCommit  Role = "effect-commit" // ... with an effect among them
	OnLock          Role = "lock"          // the start of a write to an SQLite database
	OnPoint         Role = "point"         // a crash point that the agent named
)

// allRoles lists every role.
func allRoles() []Role {
	return []Role{
		OnCall, OnModel, OnDecision, OnReadDecision, OnWriteDecision, OnAnswer, OnSide, OnChild, OnHosted,
		OnTool, OnRead, OnWrite, OnUndo, OnBatch, OnMCP, OnHandshake, OnStore, OnLedger, OnCheckpoint, OnPoint,
		OnCommit, OnEffectCommit, OnLock,
	}
}

// A Place is a call or a point.
type Place struct {
	Request *event.Request
	Point   *event.Point
	// Asked is the request that a service makes the call for, if there is one.
	Asked *event.Delivery
}

// Step names the place, the same in every run.
func (p Place) Step() string {
	if p.Point != nil {
		return p.Point.Name
	}
	if p.Request.Step == "" {
		return p.Request.Name
	}
	return p.Request.Step
}

// Provider names who serves a call: its resource and, as one gateway may stand for several, whose wire it is on.
func (p Place) Provider() string {
	if p.Request == nil {
		return ""
	}
	maker, _, _ := strings.Cut(p.Request.Wire, "-")
	return p.Request.Resource + " " + maker
}

// Plays reports whether the place has the role.
func (p Place) Plays(role Role) bool {
	if p.Point != nil {
		return pointPlays(p.Point.Site, role)
	}
	if p.Request.Table != "" {
		return false // faults hit its commit instead
	}
	switch r := p.Request; r.Peer {
	case event.Model:
		if role == OnHosted {
			return r.HostsWrite
		}
		if role == OnChild {
			return r.Aside == event.Child
		}
		if r.Aside == event.Side {
			return role == OnCall || role == OnModel || role == OnSide
		}
		return role == OnCall || role == OnModel || aimPlays(r.Aim, role)
	case event.Tool:
		return toolPlays(r, role)
	}
	return false
}

func pointPlays(site event.Site, role Role) bool {
	if site == event.StoreCommit && (role == OnLedger || role == OnCheckpoint) {
		return true // from outside, one cannot be told from the other
	}
	return Role(site).within(role) || role == OnStore && site != event.Named && site != event.StoreLock
}

func aimPlays(aim event.Aim, role Role) bool {
	// A real model's answer is not known beforehand; the fault checks it.
	unknown := aim == ""
	switch role {
	case OnDecision:
		return aim != event.AimAnswer
	case OnReadDecision:
		return unknown || aim == event.AimRead
	case OnWriteDecision:
		return unknown || aim == event.AimWrite
	case OnAnswer:
		return unknown || aim == event.AimAnswer || aim == event.AimOutput
	}
	return false
}

func toolPlays(r *event.Request, role Role) bool {
	if r.Class == event.Protocol || r.Class == event.Listen {
		return role == OnHandshake && mcp.IsHandshake(r)
	}
	switch role {
	case OnCall, OnTool:
		return true
	case OnRead:
		return r.Class == event.Read
	case OnWrite:
		return r.Writes()
	case OnUndo:
		return r.Class == event.Undo
	case OnBatch:
		return r.Batched
	}
	return r.Wire != "" && role == Role(r.Wire) // each protocol is a role
}

// wider maps a role to the next one that includes it.
var wider = map[Role]Role{
	OnModel: OnCall, OnDecision: OnModel, OnReadDecision: OnDecision, OnWriteDecision: OnDecision, OnAnswer: OnModel,
	OnSide: OnModel, OnChild: OnModel, OnHosted: OnModel,
	OnTool: OnCall, OnRead: OnTool, OnWrite: OnTool, OnUndo: OnTool, OnMCP: OnTool, OnBatch: OnTool,
	OnLedger: OnStore, OnCheckpoint: OnStore, OnCommit: OnStore, OnEffectCommit: OnCommit,
}

func (r Role) within(other Role) bool {
	return r != "" && (r == other || wider[r].within(other))
}

// overlaps reports whether one place can have both roles.
func (r Role) overlaps(other Role) bool {
	both := []Role{r, other}
	return r.within(other) || other.within(r) ||
		(slices.Contains(both, OnHosted) || slices.Contains(both, OnChild)) && r.within(OnModel) && other.within(OnModel) ||
		(slices.Contains(both, OnMCP) || slices.Contains(both, OnBatch)) && r.within(OnTool) && other.within(OnTool)
}
