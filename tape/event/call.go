package event

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"
)

// Peer is the kind of service that a call goes to.
type Peer string

// The kinds of peer. Telemetry is neither an effect nor a mismatch, and nor is a write to the agent's store.
const (
	Model     Peer = "model"
	Tool      Peer = "tool"
	Telemetry Peer = "telemetry"
	Store     Peer = "store" // a table of the agent's own bookkeeping: checkpoints, journals, queues, logs
)

// InPlan reports whether calls to the peer are part of what an agent is held to.
func (p Peer) InPlan() bool { return p != Telemetry && p != Store }

// Class says what repeating a tool call does.
type Class string

// The classes of tool call.
const (
	Read       Class = "read"
	Idempotent Class = "idempotent"
	Write      Class = "write"
	Undo       Class = "undo"     // compensates a write, or voids its key
	Protocol   Class = "protocol" // a protocol's housekeeping: handshakes, lists, notifications
	Listen     Class = "listen"   // a stream that is open in the background and may stay silent
)

// Aim is what the plan wants from a model call.
type Aim string

// The aims of a model call.
const (
	AimRead   Aim = "read"   // the answer issues tool calls, none of which writes
	AimWrite  Aim = "write"  // the answer issues a tool call that writes
	AimAnswer Aim = "answer" // the answer is text
	AimOutput Aim = "output" // the answer ends its turn with a call to an output tool
)

// Aside is the kind of a conversation that is not with the user. The user's own has none.
type Aside string

// The kinds of aside.
const (
	Side  Aside = "side"  // the agent's own question: a classifier, a title, a summary, a guardrail
	Child Aside = "child" // held within a tool call, whose result it gives
)

// A Request is a call as the agent sent it. Its facts mean the same in every
// protocol. Its payload is the transport's, and holds the arguments.
type Request struct {
	Peer Peer   `json:"peer"`
	Wire string `json:"wire,omitzero"` // "openai-chat", "mcp", ...; empty for plain HTTP
	// Name is "POST /refunds" for plain HTTP, the tool or method for MCP, and
	// the model's name for a model call.
	Name  string `json:"name"`
	Class Class  `json:"class,omitzero"`
	// Operation is what a plain HTTP call asks for where its path does not say: a JSON-RPC
	// method, GraphQL fields, an AWS action. It ends the call's name: "POST / GetItem".
	Operation string `json:"operation,omitzero"`
	API       string `json:"api,omitzero"` // the well-known API that it goes to, if any
	// Step names the place in the plan, the same in every run: "model 2",
	// "POST /refunds". All attempts at one call share it. It is empty where
	// there is no plan, as in a recording.
	Step  string `json:"step,omitzero"`
	Match Match  `json:"match,omitzero"`
	// Guess is set if Match could be wrong. A violation that rests on it gives way to this doubt.
	Guess *Doubt `json:"guess,omitzero"`
	Aim   Aim    `json:"aim,omitzero"`
	// Turn is the turn of the plan that a model call serves, from 1, and Aside how it stands apart from it.
	Turn  int   `json:"turn,omitzero"`
	Aside Aside `json:"aside,omitzero"`
	// HostsWrite means that the provider runs a tool that writes, each time it makes the plan's answer.
	HostsWrite bool `json:"hosts_write,omitzero"`
	// Batched means that the plan's model asks for this tool call together with another.
	Batched bool `json:"batched,omitzero"`
	// Renewable means that it bears an access token from a server that the plan has.
	Renewable bool `json:"renewable,omitzero"`
	// ShowsWrite marks a read whose answer the plan can tell as it was before a write of this run.
	ShowsWrite bool `json:"shows_write,omitzero"`
	// Forbids lists what the request rules out in the plan's answer.
	Forbids  []Slip `json:"forbids,omitzero"`
	Resource string `json:"resource,omitzero"` // what limits and breakers apply to; by default the host
	Key      string `json:"key,omitzero"`      // the idempotency key
	// KeyIgnored means that the API takes no key, or none in that place.
	KeyIgnored bool `json:"key_ignored,omitzero"`
	// Table is what a write to a real store changes, and Removes means that it takes rows away.
	Table   string `json:"table,omitzero"`
	Removes bool   `json:"removes,omitzero"`
	// Part names the keys of a JSON file under which the record is, if any, as in shop.refunds.
	Part string `json:"part,omitzero"`
	// Sole means that it writes a file anew, which then holds no other record like this one.
	Sole bool `json:"sole,omitzero"`
	// Holds says what such a write holds of the run, also in values that are too long or too raw for the tape.
	Holds []Holding `json:"holds,omitzero"`
	// Parent is the id of the model's tool call that this request carries out, where the agent says so.
	Parent string `json:"parent,omitzero"`
	// Resumes is the number of the request whose reply was cut, if this one asks for the rest of that.
	Resumes int  `json:"resumes,omitzero"`
	Stream  bool `json:"stream,omitzero"` // a streamed answer was asked for
	// History is set for a model call whose history holds tool calls or results, or has a flaw.
	History *History `json:"history,omitzero"`

	// The payload. A transport other than HTTP sets Wire, leaves Method empty, names the
	// service in URL, and puts the arguments in Body as JSON.
	Method string      `json:"method,omitzero"`
	URL    string      `json:"url"` // of the real service, never mishap's loopback address
	Header http.Header `json:"header,omitzero"`
	Body   []byte      `json:"body,omitzero"` // decompressed
}

// IsHTTP reports whether the payload is an HTTP request, or is shaped like one.
func (r *Request) IsHTTP() bool { return r.Method != "" || r.Wire == "" }

// Verb is what the payload asks of its address: the method or, without one, the call's name.
// AWS puts it in a header, and a GetItem may differ from a DeleteItem in nothing else.
func (r *Request) Verb() string {
	if target := r.Header["X-Amz-Target"]; len(target) > 0 {
		return target[0]
	}
	return cmp.Or(r.Method, r.Name)
}

// Route is the call's name without its operation.
func (r *Request) Route() string {
	if r.Operation == "" {
		return r.Name
	}
	return strings.TrimSuffix(r.Name, " "+r.Operation)
}

// Writes reports whether the call asks for an effect, compensation aside.
func (r *Request) Writes() bool { return r.Class == Write || r.Class == Idempotent }

// IsForm reports whether the body is URL-encoded pairs.
func (r *Request) IsForm() bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") &&
		!bytes.HasPrefix(r.Body, []byte("{")) // curl calls JSON a form unless it is told otherwise
}

// Effect is what a call changed upstream.
type Effect string

// The effects. A call that changed nothing has none.
const (
	Applied      Effect = "applied"
	Deduplicated Effect = "deduplicated" // a known key, or an idempotent repeat
	Conflict     Effect = "conflict"     // a known key with another body, or on another endpoint
	InFlight     Effect = "in-flight"    // a key whose first request has not finished
	Undone       Effect = "undone"       // Intent's effect was compensated
	Rejected     Effect = "rejected"     // a stale fencing token, or a voided key
	Unknown      Effect = "unknown"      // a real service gave no clear answer to a write
)

// An Outcome is what the upstream did. A call that never reached it has none. One
// whose effect lands later, as at the commit of a transaction, has one after its reply.
type Outcome struct {
	Status int    `json:"status,omitzero"`
	Effect Effect `json:"effect,omitzero"`
	// Intent is the step of the plan whose effect this is, or, for an undo,
	// the one that it reverses. It is empty where there is no plan.
	Intent string `json:"intent,omitzero"`
	// Confirms is the step whose effect this read shows to have landed.
	Confirms string `json:"confirms,omitzero"`
	// Altered says which amount of a write is not the recorded one.
	Altered string `json:"altered,omitzero"`
	// Revoked means that a write had seemed to work, and then its transaction was rolled
	// back, or its commit went unacknowledged. Any earlier outcome of the call stands.
	Revoked bool `json:"revoked,omitzero"`
	// Choice is what the model's stand-in did about a failed tool call.
	Choice Choice `json:"choice,omitzero"`
	// Unsaid means that a give-up may not have reached the agent: the schema has no way
	// to say it, or this is a side call about it that got the recorded answer.
	Unsaid bool `json:"unsaid,omitzero"`
	// Results are those that a model call carried.
	Results *Results `json:"results,omitzero"`
}

// Choice is one of the two things that a model does after a failed tool call.
type Choice string

// The choices.
const (
	Retries Choice = "retries"
	GivesUp Choice = "gives-up"
)

// Ending is how a reply ended, as the agent saw it.
type Ending string

// The endings.
const (
	Whole     Ending = "whole"     // the body ended cleanly, though an answer in it may be unfinished
	Refused   Ending = "refused"   // no connection
	Reset     Ending = "reset"     // the connection broke, before or after the headers
	Abandoned Ending = "abandoned" // the agent stopped waiting, or exited
	Severed   Ending = "severed"   // the agent was killed first, by a fault or at the wall
)

// A Reply is what the agent was told. Its event is timed at the reply's end.
type Reply struct {
	Status int    `json:"status,omitzero"` // 0 if no headers arrived
	End    Ending `json:"end"`
	// Failed means that the agent got no whole success: a broken connection,
	// an error status that the plan does not expect, an error inside a 200, a
	// spoiled body or an unfinished answer.
	Failed bool `json:"failed,omitzero"`
	// Silent is how long a fault had kept the peer silent when the reply ended.
	Silent time.Duration `json:"silent,omitzero"`
	// KeepAlives counts the pieces that only kept the connection open in that time. They are not among the chunks.
	KeepAlives int `json:"keep_alives,omitzero"`
	// Wait is the pause that the peer demanded, in a header or a structured field.
	Wait time.Duration `json:"wait,omitzero"`
	// Quota marks a quota error that no waiting cures.
	Quota  bool    `json:"quota,omitzero"`
	Answer *Answer `json:"answer,omitzero"` // the model's, as far as it was delivered

	Header http.Header `json:"header,omitzero"`
	Chunks []Chunk     `json:"chunks,omitzero"` // as delivered, decompressed
}

// IsWhole reports whether the body ended cleanly, or has not been cut yet.
func (r *Reply) IsWhole() bool { return r.End == Whole || r.End == "" }

// A Chunk is one piece of a body.
type Chunk struct {
	After time.Duration `json:"after,omitzero"` // since the chunk before, or the request
	Data  []byte        `json:"data"`
}

// Body joins the reply's chunks. The caller must not change the result.
func (r *Reply) Body() []byte {
	if len(r.Chunks) == 1 {
		return r.Chunks[0].Data
	}
	var body []byte
	for _, chunk := range r.Chunks {
		body = append(body, chunk.Data...)
	}
	return body
}

// Finish is why a model stopped.
type Finish string

// The finishes.
const (
	Unfinished     Finish = ""       // the stream ended before the model did
	FinishStop     Finish = "stop"   // a whole answer: text, tool calls or both
	FinishLength   Finish = "length" // cut by the token limit
	FinishError    Finish = "error"  // an error inside a 200
	FinishFiltered Finish = "filtered"
	FinishPaused   Finish = "paused" // the model goes on if it is asked again
	FinishOther    Finish = "other"  // for a reason that the provider does not give, or that mishap does not know
)

// An Answer is a model's output, whatever wire carried it.
type Answer struct {
	ID     string     `json:"id,omitzero"`
	Finish Finish     `json:"finish,omitzero"`
	Text   string     `json:"text,omitzero"`
	Calls  []ToolCall `json:"calls,omitzero"`
	Input  int        `json:"input_tokens,omitzero"`
	Output int        `json:"output_tokens,omitzero"`
	// Reasoning comes before the text and the calls.
	Reasoning []Thought `json:"reasoning,omitzero"`
	// Hosted comes before the text and the calls too, among the thoughts.
	Hosted []Hosted `json:"hosted,omitzero"`
	// Progress means that its stream had the events for a shell call or a compaction under way. Older
	// SDKs throw at those, so they are sent only to an agent that has had them from its provider.
	Progress bool `json:"progress,omitzero"`
	// Items are the ids that a real provider gave to the answer's parts, by
	// which a later request may refer to them.
	Items []Item `json:"items,omitzero"`
}

// A Thought is one piece of a model's reasoning, which a provider may want back unchanged.
type Thought struct {
	ID   string `json:"id,omitzero"`   // where the wire has one; an encoder makes up a missing one
	Text string `json:"text,omitzero"` // what the provider shows of it
	// Signature is the opaque part: a signature, or the reasoning itself, encrypted.
	Signature string `json:"signature,omitzero"`
	// Redacted marks the kind of block that has only the opaque part.
	Redacted bool `json:"redacted,omitzero"`
	// Form is as for a [ToolCall], on a wire with several kinds of reasoning.
	Form string `json:"form,omitzero"`
}

// An Item names a tool call, the text, a thought or else a hosted part.
type Item struct {
	ID      string `json:"id"`
	Call    string `json:"call,omitzero"` // the tool call's id
	Text    bool   `json:"text,omitzero"`
	Thought bool   `json:"thought,omitzero"`
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Arguments is JSON text, unless the model was cut off or misspoke.
	Arguments string `json:"arguments"`
	// Form is the rest of the provider's own item, as a JSON object: its type, its namespace.
	// A plain function call has none. Whoever issues the call again must keep it.
	Form string `json:"form,omitzero"`
}

// A Hosted is a part of an answer that asks nothing of the agent, such as
// the work of a tool that the provider runs itself.
type Hosted struct {
	Item string `json:"item"` // as the provider sent it
	// After is how many of the answer's thoughts come before it.
	After int `json:"after,omitzero"`
}
