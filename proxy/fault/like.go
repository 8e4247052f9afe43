package fault

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Like finds the fault that does what happened to this call.
func Like(x *event.Exchange) (Rule, bool) {
	reply := x.Reply
	if reply == nil || !reply.Failed {
		return Rule{}, false
	}
	mayHaveLanded := x.Request.Writes() && x.Outcome != nil &&
		(x.Outcome.Effect == event.Applied || x.Outcome.Effect == event.Unknown)
	silence := reply.End == event.Abandoned
	switch {
	case reply.End == event.Severed && mayHaveLanded:
		return kill.rule(Params{When: After})
	case reply.End == event.Severed:
		return kill.rule(Params{When: Before})
	case x.Request.InDatabase():
		return likeStatement(x, mayHaveLanded)
	case mayHaveLanded && silence:
		return loseReply.rule(Params{How: "silence"})
	case mayHaveLanded && reply.Status == http.StatusInternalServerError:
		return errorAfterWrite.rule(Params{})
	case mayHaveLanded && reply.Status >= 500 && json.Valid(reply.Body()): // an agent may choke on a gateway's page
		return errorAfterWrite.rule(Params{Status: min(reply.Status, 599)})
	case mayHaveLanded && reply.Status >= 500:
		return loseReply.rule(Params{How: "504"})
	case mayHaveLanded && reply.Status == http.StatusOK && reply.IsWhole() && dialectOf(x.Request) != plainHTTP:
		return rpcError.rule(Params{})
	case mayHaveLanded:
		return loseReply.rule(Params{})
	case reply.Status >= 400:
		return likeStatus(x)
	case silence && reply.Status == 0:
		return hang.rule(Params{})
	case silence:
		return stall.rule(Params{})
	case reply.Status == 0:
		return refuse.rule(Params{})
	case reply.End == event.Reset:
		return reset.rule(Params{})
	case x.Request.Peer == event.Tool:
		return errorIn200.rule(Params{})
	}
	return likeAnswer(reply.Answer)
}

func likeStatus(x *event.Exchange) (Rule, bool) {
	reply, model := x.Reply, x.Request.Peer == event.Model
	problem := wire.DecodeFailure(reply.Status, reply.Header, reply.Body(), time.Time{}).Problem
	limited := reply.Status == http.StatusTooManyRequests || problem == wire.RateLimited
	switch {
	case model && reply.Quota:
		return Rule{Fault: quota.Name, Times: 1}, true
	case model && problem == wire.ContextOverflow:
		return contextOverflow.rule(Params{})
	case model && problem == wire.Overloaded:
		return overloaded.rule(Params{})
	case limited && reply.Wait == 0:
		return rateLimit.rule(Params{How: string(wire.WaitNone)})
	case limited:
		return rateLimit.rule(Params{Wait: reply.Wait})
	case reply.Status == http.StatusUnauthorized:
		return unauthorized.rule(Params{})
	case !model && reply.Status < 500 && reply.Status != http.StatusRequestTimeout:
		return Rule{}, false // the service's answer, not a mishap
	}
	return serverError.rule(Params{Status: min(reply.Status, 599)})
}

func likeAnswer(answer *event.Answer) (Rule, bool) {
	switch {
	case answer == nil:
		return earlyEnd.rule(Params{})
	case answer.Finish == event.FinishError:
		return streamError.rule(Params{})
	case answer.Finish == event.FinishLength:
		return lengthStop.rule(Params{})
	case len(answer.Calls) == 0:
		return cutStream.rule(Params{How: "text"})
	case json.Valid([]byte(answer.Calls[len(answer.Calls)-1].Arguments)):
		return cutStream.rule(Params{How: "finish"})
	}
	return cutStream.rule(Params{How: "arguments"})
}

func (f *Fault) rule(p Params) (Rule, bool) { return Rule{Fault: f.Name, Params: p}, true }

// AtRead gives the fault that does to a read what a rule does to any call.
func AtRead(rule Rule) Rule {
	if followsWrite(Find(rule.Fault)) {
		rule.Fault, rule.Params = reset.Name, Params{}
	}
	return rule
}

func followsWrite(kind *Fault) bool {
	return slices.Contains([]*Fault{loseReply, lateCommit, errorAfterWrite, rpcError}, kind)
}

// LookAlikes lists the other faults that leave much the same evidence.
func LookAlikes(kind *Fault) []*Fault {
	for _, group := range [][]*Fault{
		{loseReply, lateCommit, errorAfterWrite},
		{writeFails, writeUnacknowledged},
		{kill, sigterm, redeliver},
		{refuse, reset, hang},
		{serverError, gatewayPage},
		{cutStream, streamError, earlyEnd},
	} {
		if i := slices.Index(group, kind); i >= 0 {
			return slices.Delete(group, i, i+1)
		}
	}
	return nil
}
