package wire

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// geminiRules finds what a history breaks, as it is read. SDKs keep each
// chunk of a streamed answer as a content of its own, so those in a row count as one.
type geminiRules struct {
	request *Request
	cached  bool // the history begins with content that the server holds

	at       int
	role     Role // of the last content
	heard    bool // the user has spoken
	called   bool // the model's last answer has a call
	together int  // the calls of that answer, if they came in one content
	waiting  int  // how many of its calls have no result yet
	parted   bool // something has come between it and those results

	unasked  []event.Flaw // calls that come before the user has spoken
	unsigned []event.Flaw // answers since the user's last own message whose first call has no signature
}

func (g *geminiRules) content(c *geminiContent) {
	r := g.request
	switch {
	case c.parts == 0:
		r.breaks(event.CodeMessageEmpty, "", g.at)
	case c.Role == Assistant && len(c.Results) == 0:
		g.answer(c)
	case len(c.Results) > 0:
		if g.parted && g.waiting > 0 {
			r.breaks(event.CodeResultMisplaced, cmp.Or(c.Results[0].ID, c.Results[0].Name), g.at)
		}
		g.waiting -= len(c.Results)
		g.parted = len(c.Results) < g.together
		if c.Text != "" {
			g.unsigned = nil
		}
	default:
		g.heard, g.parted, g.unsigned = true, true, nil
	}
	g.role = c.Role
	g.at++
}

func (g *geminiRules) answer(c *geminiContent) {
	if g.role != Assistant {
		g.called = false
	}
	if len(c.Calls) == 0 {
		return
	}
	first := event.Flaw{Of: cmp.Or(c.Calls[0].ID, c.Calls[0].Name), At: g.at}
	if g.called {
		g.waiting, g.together = g.waiting+len(c.Calls), 0
		return
	}
	g.called, g.parted, g.waiting, g.together = true, false, len(c.Calls), len(c.Calls)
	if !g.heard && g.unasked == nil {
		g.unasked = []event.Flaw{first}
	}
	if c.callSignature == "" {
		g.unsigned = append(g.unsigned, first)
	} else if checksSignatures(g.request.Model) && !skipsValidation(c.callSignature) {
		g.request.reasoned = append(g.request.reasoned,
			reasoned{at: g.at, thoughts: []event.Thought{{Signature: c.callSignature}}})
	}
}

func (g *geminiRules) finish() {
	r := g.request
	if g.unasked != nil && !g.cached {
		r.breaks(event.CodeMessageMisplaced, g.unasked[0].Of, g.unasked[0].At)
	}
	if n := len(r.Messages); g.role == Assistant && !g.called && len(r.Messages[n-1].Results) == 0 &&
		isGemini(r.Model, 3, 6) {
		r.breaks(event.CodeMessageMisplaced, "", g.at-1)
	}
	if checksSignatures(r.Model) {
		for _, flaw := range g.unsigned {
			r.breaks(event.CodeReasoningLost, flaw.Of, flaw.At)
		}
	}
}

func isGemini(model string, major, minor int) bool {
	_, name, found := strings.Cut(model, "gemini-")
	return found && isAtLeast(name, major, minor)
}

// checksSignatures reports whether a model refuses a call without its signature. Gemini 2.5 only reasons less well.
func checksSignatures(model string) bool {
	return isGemini(model, 3, 0) && !strings.Contains(model, "image")
}

// skipsValidation knows the signatures that Google offers for calls which the model did not make.
func skipsValidation(signature string) bool {
	return slices.ContainsFunc([]string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"},
		func(dummy string) bool {
			return len(signature) < 2*len(dummy) && (spelling(signature) == spelling(dummy) ||
				spelling(signature) == base64.RawStdEncoding.EncodeToString([]byte(dummy)))
		})
}

func (gemini) refuse(request *Request, flaw event.Flaw) (Response, bool) {
	e := geminiError(BadRequest)
	switch flaw.Code {
	case event.CodeResultMissing, event.CodeResultRepeated:
		e.message = "Please ensure that the number of function response parts is equal to " +
			"the number of function call parts of the function call turn."
	case event.CodeResultUnasked, event.CodeResultMisplaced:
		e.message = "Please ensure that function response turn comes immediately after a function call turn."
	case event.CodeMessageEmpty:
		e.message = fmt.Sprintf("* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.\n",
			flaw.At)
	case event.CodeMessageMisplaced:
		e.message = "Requests ending with a model turn are not supported."
		if flaw.Of != "" {
			e.message = "Please ensure that function call turn comes immediately after a user turn " +
				"or after a function response turn."
		}
	case event.CodeReasoningLost:
		e.message = "Function call is missing a thought_signature in functionCall parts."
	case event.CodeReasoningChanged:
		e.message = "Corrupted thought signature."
	}
	return geminiFailed(request, e, Failure{}), true
}
