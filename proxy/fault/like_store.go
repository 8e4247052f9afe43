package fault

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// likeStatement finds the fault that does what happened to a statement of a database.
func likeStatement(x *event.Exchange, mayHaveLanded bool) (Rule, bool) {
	said := strings.ToLower(string(x.Reply.Body()))
	says := func(code, words string) bool { return strings.Contains(said, code) || strings.Contains(said, words) }
	switch {
	case x.Request.Table == "" && x.Reply.IsWhole():
		return Rule{}, false // the server's answer, not a mishap
	case x.Request.Table == "":
		return Rule{Fault: storeDown.Name, Times: 1}, true
	case mayHaveLanded:
		return writeUnacknowledged.rule(Params{})
	case says("40001", "could not serialize"):
		return serializationFailure.rule(Params{})
	case says("53100", "no space left"):
		return Rule{Fault: diskFull.Name, Times: 1}, true
	}
	return writeFails.rule(Params{})
}

// AtCommit gives the fault that does to a commit what a rule does to a call.
func AtCommit(rule Rule) Rule {
	switch kind := Find(rule.Fault); {
	case kind == nil || slices.ContainsFunc(kind.On, Place{Point: &event.Point{Site: event.EffectCommit}}.Plays):
	case followsWrite(kind):
		rule.Fault, rule.Params = writeUnacknowledged.Name, Params{}
	default:
		rule.Fault, rule.Params = writeFails.Name, Params{}
	}
	return rule
}
