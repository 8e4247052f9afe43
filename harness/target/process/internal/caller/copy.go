package caller

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
)

var (
	// ownID is the name of a value that a caller makes up for each conversation or request.
	ownID = regexp.MustCompile(`messages?\.id$|idempotencykey$|` +
		`(session|thread|conversation|chat|run|request|message|job|task)(id|key)$|[.](session|thread|conversation)$`)
	// inPath finds such a value in a path or a query.
	inPath = regexp.MustCompile(`(?i)[/?&](?:session|thread|conversation|chat)(?:s/|_?id=|=)([\w-]+)`)
	uuid   = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	token  = regexp.MustCompile(`\d+\.\d+|[0-9A-Za-z]+(?:[_-][0-9A-Za-z]+)*`)
)

// CopyFor returns the script of another task like the recorded one. The task's alias takes the
// place of the value that it renames, if any, and each id that the caller made up is a new one.
func (s Script) CopyFor(task runner.Task) Script {
	swaps := variants(s.freeOf(task.Renames), task.ID)
	if task.Renames != "" {
		swaps = append(swaps, swap{task.Renames, task.Alias})
	}
	return s.with(swaps)
}

// Recaster returns what gives the recorded calls a copy's own ids, or nil if they hold none of those.
// It leaves short numbers alone, which may be anything.
func (s Script) Recaster(recorded []event.Event, subject string) func(task string) func(string) string {
	ids := slices.DeleteFunc(s.freeOf(subject), func(id string) bool {
		carries := func(e event.Event) bool { return e.Request != nil && mentions(issuer.Text(e.Request), id) }
		return len(id) < distinctive && !strings.ContainsFunc(id, isLetter) || !slices.ContainsFunc(recorded, carries)
	})
	if len(ids) == 0 {
		return nil
	}
	return func(task string) func(string) string { return newRewriter(variants(ids, task)).text }
}

// freeOf lists the caller's own ids, but for those that become new with the subject in them.
func (s Script) freeOf(subject string) []string {
	return slices.DeleteFunc(s.ownIDs(), func(id string) bool { return subject != "" && mentions(id, subject) })
}

func variants(ids []string, task string) (swaps []swap) {
	for _, id := range ids {
		swaps = append(swaps, swap{id, variant(id, task)})
	}
	return swaps
}

// ownIDs leaves out those that the service gave first.
func (s Script) ownIDs() (ids []string) {
	var given []string
	for _, step := range s {
		note := func(place, value string) {
			if value != "" && ownID.MatchString(bare(place)) && !slices.Contains(given, value) {
				ids = append(ids, value)
			}
		}
		walk("", gjson.Parse(step.Request.Text), func(place string, leaf gjson.Result) { note(place, leaf.String()) })
		if body := gjson.Parse(step.Request.Text); body.Get("messages").Exists() || body.Get("message").IsObject() {
			note("chatid", body.Get("id").String()) // in any other body, it is as likely an order's
		}
		for name := range step.Request.Header {
			note(name, step.Request.Header.Get(name))
		}
		for _, found := range inPath.FindAllStringSubmatch(step.Request.Path, -1) {
			if strings.ContainsFunc(found[1], isDigit) || strings.Contains(found[0], "=") {
				note("sessionid", found[1])
			}
		}
		if step.Recorded != nil {
			for _, values := range valuesOf(step.Recorded) {
				given = append(given, values...)
			}
		}
	}
	return ids
}

// variant keeps the form of an id, which a service may check.
func variant(id, task string) string {
	sum := sha256.Sum256([]byte(id + " " + task))
	switch {
	case uuid.MatchString(id):
		return fmt.Sprintf("%s%x", id[:len(id)-12], sum[:6])
	case strings.Trim(id, "0123456789") == "":
		return fmt.Sprint(1<<30 + binary.BigEndian.Uint32(sum[:])>>2)
	}
	return id + "-" + task
}

// Subject guesses the value that names the recorded task, such as an order's number: the name that
// comes from the caller and reaches the most calls. It is empty if none reaches any.
func (s Script) Subject(events []event.Event) (subject string) {
	var names []string
	var heard string
	for _, step := range s {
		for _, name := range token.FindAllString(step.Request.Path+" "+valuesIn(step.Request.Text), -1) {
			if !strings.Contains(heard, name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if step.Recorded != nil {
			heard += step.Recorded.Answer.Text
		}
	}
	var calls []string
	for i := range events {
		if r := events[i].Request; r != nil && r.Peer.InPlan() {
			call := string(r.Body)
			if r.Peer == event.Tool {
				call += " " + r.URL + " " + r.Key
			}
			calls = append(calls, call)
		}
	}
	most := 0
	for _, name := range names {
		isModel := func(call string) bool { return strings.Contains(gjson.Get(call, "model").Str, name) }
		if len(name) < 3 || strings.Contains(name, ".") ||
			!strings.ContainsFunc(name, isDigit) || slices.ContainsFunc(calls, isModel) {
			continue
		}
		reached := 0
		for _, call := range calls {
			if mentions(call, name) {
				reached++
			}
		}
		// Of two that reach as many, a number is the more likely to be an amount.
		if reached > most || reached == most && most > 0 && !strings.ContainsFunc(subject, isLetter) &&
			strings.ContainsFunc(name, isLetter) {
			subject, most = name, reached
		}
	}
	return subject
}

func mentions(text, name string) bool {
	return newRewriter([]swap{{name, ""}}).text(text) != text
}

func valuesIn(body string) string {
	if !gjson.Valid(body) {
		return body
	}
	var values []string
	walk("", gjson.Parse(body), func(_ string, leaf gjson.Result) { values = append(values, leaf.String()) })
	return strings.Join(values, " ")
}
