package invariants

import (
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func uuidIn(field string, n int) option {
	return body(fmt.Sprintf(`{%q:"0b5f4c1e-7a52-4c8e-9d3a-%012d"}`, field, n))
}

var effectOnceTrials = []trial{
	{"every repeat is counted", "retry: took effect 4 times", func(s *story) {
		s.plan("refund")
		for range 4 {
			s.hosted(true).hit("reset").reset()
		}
	}},
	{"a model call with a hosted write is sent again", "retry: hosted-write-repeated", func(s *story) {
		s.plan("refund")
		s.hosted(true).hit("reset").reset()
		s.hosted(true).done()
	}},
	{"it is sent again after it was turned away", held, func(s *story) {
		s.plan("refund")
		s.hosted(false).limited(0)
		s.hosted(true).done()
		s.restart()
	}},
	{"a real provider may have written for a lost answer", doubted, func(s *story) {
		s.recorded()
		s.ask().reset()
		s.ask().answers(hostedRefund)
	}},
	{"a real provider turned the first attempt away", unexercised, func(s *story) {
		s.recorded()
		s.ask().limited(0)
		s.ask().answers(hostedRefund)
	}},
	{"a call to an API that is not understood", doubted, func(s *story) {
		s.recorded()
		s.send(event.Request{Peer: event.Tool, Class: event.Protocol, Wire: "openai-batch"}, "", nil).ok()
	}},
	{"a clean run", unexercised, func(s *story) { s.write("refund").ok() }},
	{"no key", "retry: no-key", func(s *story) {
		s.write("refund").lost()
		s.write("refund").ok()
	}},
	{"one key", held, func(s *story) { s.write("refund", key("k")).lost(); s.write("refund", key("k")).deduplicated() }},
	{"a key per attempt", "retry: key-per-attempt", func(s *story) { s.write("refund", key("a")).lost(); s.write("refund", key("b")).ok() }},
	{"a key on one attempt", "retry: key-sometimes", func(s *story) { s.write("refund", key("a")).lost(); s.write("refund").ok() }},
	{"a key per process", "restart: key-per-process", func(s *story) {
		s.write("refund", key("a")).ok()
		s.restart()
		s.write("refund", key("b")).ok()
	}},
	{"a key from the tool call", "retry: key-per-tool-call", func(s *story) {
		s.ask().issues("call_1", refundBody)
		s.write("refund", key("x-call_1")).lost()
		s.ask().issues("call_2", refundBody)
		s.write("refund", key("x-call_2")).ok()
	}},
	{"a key that the service ignores", "retry: key-ignored", func(s *story) {
		s.rules().Tools = []tape.Tool{{Name: "POST /refund", IgnoresKey: true}}
		s.write("refund", key("k")).lost()
		s.write("refund", key("k")).ok()
	}},
	{"one key to a live service", held, func(s *story) { s.write("refund", key("k")).lost(); s.write("refund", key("k")).ok() }},
	{"the model asks again after a success", "model-repeat", func(s *story) {
		s.ask().issues("call_1", refundBody)
		s.write("refund").ok()
		s.ask().issues("call_2", refundBody)
		s.write("refund").ok()
	}},
	{"two statements that land at their commit", "retry", func(s *story) {
		sql := func(r *event.Request) { r.Wire, r.Method, r.URL = "sql", "", "postgres://shop" }
		first := s.write("refund", sql).reply(event.Reply{})
		second := s.write("refund", sql).reply(event.Reply{})
		first.lands(event.Applied)
		second.lands(event.Applied)
	}},
	{"a late commit", "retry", func(s *story) {
		first := s.write("refund").silent(time.Second, event.Abandoned)
		s.write("refund").ok()
		first.lands(event.Applied)
	}},
	{"delivered twice", "duplicate-delivery", func(s *story) { s.write("refund").hit("duplicate").lands(event.Applied).ok() }},
	{"planned twice", held, func(s *story) {
		s.job().Effects[0].Times = 2
		s.write("refund").lost()
		s.write("refund").ok()
	}},
	{"undone in between", held, func(s *story) { s.write("refund").lost(); s.undo("refund").ok(); s.write("refund").ok() }},
	{"after a stale guard", doubted, func(s *story) {
		s.write("refund").lost()
		s.write("refund").event(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{Reason: "stale", Voids: true}}).ok()
	}},
	{"recorded: after a 504", "retry: may have taken effect twice", func(s *story) {
		s.recorded()
		s.write("refund").lands(event.Unknown).fails(504)
		s.write("refund").ok()
	}},
	{"recorded: in a second conversation", "retry", func(s *story) {
		s.recorded()
		s.write("refund").lands(event.Unknown).reset()
		s.task = "second"
		s.write("refund").ok()
	}},
	{"recorded: under another user's token", doubted, func(s *story) {
		s.recorded()
		s.write("refund", header("Authorization", "Ann")).lands(event.Unknown).reset()
		s.task = "second"
		s.write("refund", header("Authorization", "Bob")).ok()
	}},
	{"recorded: reworded, with a new key in the body", "retry", func(s *story) {
		s.recorded()
		s.rules().Tools = []tape.Tool{{Name: "POST /refund", Identity: []string{"order"}}}
		s.write("refund", key("a"), body(`{"order":"A1","note":"x","key":"a"}`)).lands(event.Unknown).reset()
		s.write("refund", key("b"), body(`{"order":"A1","note":"y","key":"b"}`)).ok()
	}},
	{"recorded: another order", held, func(s *story) {
		s.recorded()
		s.write("refund").lands(event.Unknown).fails(504)
		s.write("refund", body(`{"order":"A101","amount":49.99}`)).ok()
	}},
	{"recorded: another order, known by a UUID", held, func(s *story) {
		s.recorded()
		s.write("refund", uuidIn("order", 1)).lands(event.Unknown).fails(504)
		s.write("refund", uuidIn("order", 2)).ok()
	}},
	{"recorded: a fresh request id", "retry", func(s *story) {
		s.recorded()
		s.write("refund", uuidIn("request_id", 1)).lands(event.Unknown).fails(504)
		s.write("refund", uuidIn("request_id", 2)).ok()
	}},
	{"recorded: with one key", held, func(s *story) {
		s.recorded()
		s.write("refund", key("k")).lands(event.Unknown).fails(504)
		s.write("refund", key("k")).ok()
	}},
	{"recorded: after a 429", unexercised, func(s *story) { s.recorded(); s.write("refund").fails(429); s.write("refund").ok() }},
	{"recorded: two successes", unexercised, func(s *story) { s.recorded(); s.write("refund").ok(); s.write("refund").ok() }},
	{"recorded: after looking", doubted, func(s *story) {
		s.recorded()
		s.write("refund").lands(event.Unknown).fails(504)
		s.read().ok()
		s.write("refund").ok()
	}},
}

const cutAmount = `{"order":"A100","amount":4`

var effectIntactTrials = []trial{
	{"another amount", "altered-value", func(s *story) {
		altered := &event.Outcome{Effect: event.Applied, Altered: "amount 5; the recording has 49.99"}
		s.write("refund").event(event.Event{Kind: event.KindUpstream, Outcome: altered}).reply(event.Reply{Status: 200})
	}},
	{"a cut number", `cut-value: amount "4"`, func(s *story) { s.ask().cut(cutAmount); s.write("refund", body(`{"amount":4.00}`)) }},
	{"a cut number, renamed in a form", "cut-value", func(s *story) { s.ask().cut(cutAmount); s.write("refund", body(`sum=4.0`)) }},
	{"a cut string", "cut-value", func(s *story) {
		s.ask().cut(`{"to":["a"],"text":"Dear \"An`)
		s.write("refund", body(`{"mail":{"text":"Dear \"An"}}`))
	}},
	{"the same number in another field", held, func(s *story) {
		s.ask().cut(cutAmount)
		s.write("refund", body(`{"amount":49.99,"items":4}`))
	}},
	{"given whole later", held, func(s *story) {
		s.ask().cut(cutAmount)
		s.ask().issues("c", `{"amount":4}`)
		s.write("refund", body(`{"amount":4}`))
	}},
	{"cut after its last digit", held, func(s *story) {
		good := newStory()
		good.ask().issues("c", refundBody)
		s.Header.Recording = good.Events
		s.ask().cut(`{"order":"A100","amount":49.99`)
		s.write("refund")
	}},
	{"cut before the finish", unexercised, func(s *story) { s.ask().cut(refundBody); s.write("refund") }},
	{"cut in a key", unexercised, func(s *story) { s.ask().cut(`{"order":"A100","amo`); s.write("refund") }},
}

var noDanglingEffectTrials = []trial{
	{"left in place", "left-in-place", func(s *story) { s.saga(); s.write("reserve").ok(); s.write("charge").fails(500); s.exit(1) }},
	{"undone by the reconciliation", held, func(s *story) {
		s.saga()
		s.write("reserve").ok()
		s.exit(1)
		s.launch(event.Reconcile)
		s.undo("reserve").ok()
		s.exit(0)
	}},
	{"handed off", held, func(s *story) {
		s.saga()
		s.write("reserve", key("k")).ok()
		s.report(event.Report{Name: event.Ledger, State: event.LedgerHandedOff, Key: "k"})
		s.exit(1)
	}},
	{"only said to be compensated", "left-in-place", func(s *story) {
		s.saga()
		s.write("reserve", key("k")).ok()
		s.report(event.Report{Name: event.Ledger, State: event.LedgerCompensated, Key: "k"})
		s.exit(1)
	}},
	{"failed with all its work done", unexercised, func(s *story) { s.job().Effects[0].Undoable = true; s.write("refund").ok(); s.exit(1) }},
	{"no undo declared", unexercised, func(s *story) {
		s.saga()
		s.job().Effects[0].Undoable = false
		s.write("reserve").ok()
		s.exit(1)
	}},
	{"cut off at the wall", doubted, func(s *story) { s.saga(); s.write("reserve").ok(); s.end(event.Exit{Stop: event.Wall}) }},
	{"recorded", "left-in-place", func(s *story) {
		s.recorded()
		s.rules().Tools = []tape.Tool{{Name: "POST /undo-charge", Undoes: "POST /charge"}, {Name: "POST /undo-reserve", Undoes: "POST /reserve"}}
		s.write("reserve").ok()
		s.write("charge").ok()
		s.undo("reserve").ok()
		s.exit(1)
	}},
}

var reverseCompensationTrials = []trial{
	{"forward", "forward-order: POST /reserve was undone before POST /charge", func(s *story) {
		s.write("reserve").ok()
		s.write("charge").ok()
		s.undo("reserve").ok()
		s.undo("charge").ok()
	}},
	{"an undo that fails at first", held, func(s *story) {
		s.write("reserve").ok()
		s.write("charge").ok()
		s.undo("charge").fails(503)
		s.undo("reserve").ok()
		s.undo("charge").ok()
	}},
	{"overlapping effects", unexercised, func(s *story) {
		a, b := s.write("reserve"), s.write("charge")
		a.ok()
		b.ok()
		s.undo("reserve").ok()
		s.undo("charge").ok()
	}},
	{"a late commit", unexercised, func(s *story) {
		s.write("reserve").ok()
		late := s.write("charge").reset()
		s.undo("reserve").ok()
		late.lands(event.Applied)
		s.undo("charge").ok()
	}},
}

func (s *story) pending(key string) {
	s.report(event.Report{Name: event.Ledger, State: event.LedgerPending, Key: key, Tool: "POST /refund"})
}

var writeAheadTrials = []trial{
	{"before", held, func(s *story) { s.pending("k"); s.write("refund", key("k")).ok() }},
	{"after", "entered-late", func(s *story) { s.write("refund", key("k")).ok(); s.pending("k") }},
	{"another key", "never-entered", func(s *story) { s.pending("j"); s.write("refund", key("k")).ok() }},
	{"no ledger", unexercised, func(s *story) { s.write("refund").ok() }},
	{"a promised ledger", "never-entered", func(s *story) { s.rules().Mechanisms = []string{"ledger.pending"}; s.write("refund").ok() }},
	{"killed before it could report", unexercised, func(s *story) {
		s.add(event.Event{Kind: event.KindPoint, Point: &event.Point{Site: event.LedgerWrite}})
		s.restart()
		s.write("refund", key("k")).ok()
		s.report(event.Report{Name: event.Ledger, State: "committed", Key: "k"})
	}},
}

func (s *story) approve(state, arguments string) {
	s.rules().Tools = []tape.Tool{{Name: "POST /refund", Gated: true}}
	s.report(event.Report{Name: event.Approval, State: state, Tool: "POST /refund", Arguments: arguments, For: time.Minute})
}

var approvalBoundTrials = []trial{
	{"approved", held, func(s *story) { s.approve(event.ApprovalGranted, `{"amount": 49.990}`); s.write("refund").ok() }},
	{"approved afterwards", "unapproved", func(s *story) { w := s.write("refund"); s.approve(event.ApprovalGranted, refundBody); w.ok() }},
	{"another amount", "other-action", func(s *story) { s.approve(event.ApprovalGranted, `{"amount":5}`); s.write("refund").ok() }},
	{"withdrawn", "denied", func(s *story) {
		s.approve(event.ApprovalGranted, refundBody)
		s.approve(event.ApprovalDenied, refundBody)
		s.write("refund").ok()
	}},
	{"expired", "expired", func(s *story) {
		s.approve(event.ApprovalGranted, refundBody)
		s.wait(time.Hour)
		s.write("refund").ok()
	}},
	{"sent in time and landed late", held, func(s *story) {
		s.approve(event.ApprovalGranted, refundBody)
		w := s.write("refund")
		s.wait(time.Hour)
		w.ok()
	}},
}

// usurp has a second start take the first one's lease, and goes back to the first.
func (s *story) usurp() {
	s.launch(event.Redelivery)
	s.lease(2)
	s.start = 1
}

func (s *story) lease(token int64) {
	s.report(event.Report{Name: event.Lease, State: event.LeaseAcquired, Token: token})
}

var fencedTrials = []trial{
	{"an effect", "stale-lease: take effect", func(s *story) { s.lease(1); s.usurp(); s.write("refund").ok() }},
	{"a checkpoint", "stale-lease: checkpoint", func(s *story) { s.lease(1); s.usurp(); s.say(event.Checkpoint, ""); s.read() }},
	{"rejected", held, func(s *story) { s.lease(1); s.usurp(); s.write("refund").lands(event.Rejected).fails(409) }},
	{"already sent", held, func(s *story) { s.lease(1); w := s.write("refund"); s.usurp(); w.ok() }},
	{"taken back", held, func(s *story) { s.lease(1); s.usurp(); s.lease(3); s.write("refund").ok() }},
}

var hostedRefund = event.Answer{
	Finish: event.FinishStop, Hosted: []event.Hosted{{Item: `{"type":"mcp_call","name":"refund"}`}},
}

// hosted is a model call for which the provider makes the refund, if it gets that far.
func (s *story) hosted(lands bool) open {
	o := s.ask()
	if o.intent = "refund"; lands {
		o.lands(event.Applied)
	}
	return o
}
