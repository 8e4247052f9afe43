// Package wire translates between providers' APIs and one neutral form, so
// that each fault and stand-in is written once.
//
// What is decoded shares memory with its body, which must not change afterwards.
package wire

import (
	"errors"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Codec reads one model API.
type Codec interface {
	Name() string
	// DecodeRequest reports false if the request does not have this wire's shape.
	DecodeRequest(url string, body []byte) (*Request, bool)
	// DecodeAnswer reads the body of a 2xx reply, streamed or not, as far as
	// it goes. It reports false if the body holds no part of an answer.
	DecodeAnswer(body []byte) (*event.Answer, bool)
}

// An Encoder is a codec that can also speak for the provider.
type Encoder interface {
	Codec
	// EncodeAnswer writes the answer in the form that the request asks for,
	// one stream event per chunk. An unfinished answer ends, on a whole event,
	// right after its content; FinishError adds the provider's error event.
	EncodeAnswer(request *Request, answer *event.Answer) (Response, error)
	EncodeFailure(request *Request, failure Failure) Response
}

// ErrInexpressible means that the provider could never send such an answer:
// an unfinished one outside a stream, or cut arguments where they are an object.
var ErrInexpressible = errors.New("the wire cannot express this answer")

// A Request is a call to a model.
type Request struct {
	Codec    Codec
	Model    string
	Stream   bool
	System   string
	Messages []Message
	Tools    []Tool
	Form     Form
	// Previous names an earlier answer whose history the server holds.
	Previous string
	// Background means that the provider answers later, when the agent fetches the answer.
	Background bool
	// Fetches is the id of that answer, in the request that fetches it.
	Fetches string

	usage        bool        // a chat stream is to end with the token counts
	array        bool        // a Gemini stream is one JSON array, not SSE
	stored       bool        // the server keeps this exchange for later requests
	conversation string      // names a history that the server extends
	references   []reference // items of earlier answers, not yet resolved
	held         thread      // what Resolve prepended
	dialect      bedrockDialect
	reasoned     []reasoned // for [Signatures]
	binds        bool       // for [Bindings]
	opening      string     // likewise: the system prompt, without messages of that role
	resolved     bool
	input        string       // the items as they were sent, which a conversation keeps
	inputs       int          // how many of them have been read
	cited        []citation   // those that have ids
	refersToLost bool         // it refers to something that the server is known not to have kept
	found        []Tool       // offered by items of the history, as after a search for tools
	skip         int          // how many events of a resumed stream the agent has
	broken       []event.Flaw // see breaks
	system, said joiner
}

// Role says who wrote a message.
type Role string

// The roles. Tool results travel in user messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn. One answer of the model is always one message,
// however many items the wire splits it into.
type Message struct {
	Role    Role
	Text    string
	Calls   []event.ToolCall
	Results []ToolResult
}

// A ToolResult answers a tool call. A wire gives the id, the name or both.
type ToolResult struct {
	ID      string
	Name    string
	Content string
	// Failed means that the wire marks the result as an error. Not every wire can.
	Failed bool
}

// A Tool is offered to the model.
type Tool struct {
	Name        string
	Description string
	Schema      string // JSON text
	// Strict and Loose say which way the definition sets "strict", if it does.
	Strict, Loose bool
}

// A Response is an encoded reply.
type Response struct {
	Status int
	Header http.Header
	Chunks [][]byte
}

// Problem is a kind of provider error.
type Problem string

// The problems.
const (
	RateLimited     Problem = "rate-limited"
	QuotaExhausted  Problem = "quota"
	Overloaded      Problem = "overloaded"
	ContextOverflow Problem = "context-overflow"
	Unauthorized    Problem = "unauthorized"
	BadRequest      Problem = "bad-request"
	ServerError     Problem = "server-error"
)

// WaitForm is where a demanded wait is stated.
type WaitForm string

// The forms of a wait.
const (
	WaitSeconds WaitForm = "seconds" // Retry-After: 7
	WaitDate    WaitForm = "date"    // Retry-After, as an HTTP date
	WaitBody    WaitForm = "body"    // wherever this provider's body states it
	WaitNone    WaitForm = "none"
)

// A Failure is a provider's error.
type Failure struct {
	Problem Problem
	Wait    time.Duration
	Form    WaitForm
	Now     time.Time // on the agent's clock, for WaitDate
	Status  int       // overrides the provider's usual status
	Code    string    // overrides OpenAI's usual code
}
