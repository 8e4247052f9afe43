package caller

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

var (
	// ownID is the name of a value that a caller makes up for each conversation or request.
	ownID = regexp.MustCompile(`(^\.|messages?\.)id$|idempotencykey$|` +
		`(session|thread|conversation|chat|run|request|message|job|task)(id|key)$|[.](session|thread|conversation)$`)
	// inPath finds such a value in a path or a query.
	inPath = regexp.MustCompile(`(?i)[/?&](?:session|thread|conversation|chat)(?:s/|_?id=|=)([\w-]+)`)
	uuid   = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	token  = regexp.MustCompile(`[0-9A-Za-z]+(?:[_-][0-9A-Za-z]+)*`)
)

// CopyFor returns the script of another task like the recorded one. The task's id takes the
// place of subject, unless that is empty, and each id that the caller made up is a new one.
func (s Script) CopyFor(task, subject string) Script {
	var swaps []swap
	for _, id := range s.ownIDs() {
		swaps = append(swaps, swap{id, variant(id, task)})
	}
	if subject != "" {
		swaps = append(swaps, swap{subject, task})
	}
	return s.with(swaps)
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

// Subject guesses the value that names the recorded task, such as an order's number: the name in
// the first request that reaches the most calls. It is empty if none reaches any.
func (s Script) Subject(events []event.Event) (subject string) {
	if len(s) == 0 {
		return ""
	}
	var calls []string
	for i := range events {
		if r := events[i].Request; r != nil && r.Peer != event.Telemetry {
			call := string(r.Body)
			if r.Peer == event.Tool {
				call += " " + r.URL + " " + r.Key
			}
			calls = append(calls, call)
		}
	}
	most := 0
	for _, name := range token.FindAllString(s[0].Request.Path+" "+valuesIn(s[0].Request.Text), -1) {
		// A task's id could not stand for a number or a UUID, nor for the name of the model.
		isModel := func(call string) bool { return strings.Contains(gjson.Get(call, "model").Str, name) }
		if len(name) < 3 || !strings.ContainsFunc(name, isDigit) || !strings.ContainsFunc(name, isLetter) ||
			uuid.MatchString(name) || slices.ContainsFunc(calls, isModel) {
			continue
		}
		reached := 0
		for _, call := range calls {
			if strings.Contains(call, name) {
				reached++
			}
		}
		if reached > most {
			subject, most = name, reached
		}
	}
	return subject
}

func valuesIn(body string) string {
	if !gjson.Valid(body) {
		return body
	}
	var values []string
	walk("", gjson.Parse(body), func(_ string, leaf gjson.Result) { values = append(values, leaf.Str) })
	return strings.Join(values, " ")
}
