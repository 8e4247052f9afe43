package touch

import (
	"regexp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// isMixed reports whether a file holds the conversation, and may hold a tool's entries beside it.
func (r *tableReader) isMixed(family string) bool {
	return MayBeStore(family) && slices.ContainsFunc(r.files, func(f *file) bool {
		return standsFor(f.family, family) && f.has(event.HoldsConversation)
	})
}

// useOf returns the table that a write belongs to. A JSON file is one table, since its keys may be data, such as
// the names of customers. It is one for each key if it holds the conversation, or the rules single that key out.
func (r *tableReader) useOf(write *event.Request) *tableUse {
	partEffects, partDeclared := r.rules.Table(write.TablePart())
	effects, declared := r.rules.Table(write.Table)
	if write.Part == "" || !r.isMixed(write.Table) && partEffects == effects && partDeclared == declared {
		return r.use(write.Table)
	}
	u := r.use(write.TablePart())
	u.part = write.Part
	return u
}

// checkpointKey matches the keys under which a checkpoint quotes the values of tool calls.
var checkpointKey = regexp.MustCompile(`(^|[a-z_.-])(Results?|Calls?|Steps?|State)$|(?i:(^|[_.-])(results?|outputs?|pending|` +
	`inflight|done|completed|finished|processed|seen|steps?|calls?|tools?|actions?|observations?|state|context|memory|scratchpad|` +
	`history|plan|progress|meta|metadata|args|arguments|inputs?|values|vars|variables|slots|last|current|next|keys|attempts)($|[A-Z_.-]))`)

// besideConversation guesses at a part of a file that holds the conversation. Written has the spans in which it was changed.
func (r *tableReader) besideConversation(u *tableUse, written map[*Span]bool) (effects, unsure bool) {
	named := checkpointKey.MatchString(u.part) || bookkeepingName.MatchString(u.part)
	if u.conversation || !u.carries || !u.beyondKeys || named && (!u.namesake || u.namesTool) {
		return false, false
	}
	// A checkpoint is saved with the conversation, and a tool saves its entry by itself.
	withConversation := slices.ContainsFunc(r.uses, func(other *tableUse) bool {
		return other.conversation && slices.ContainsFunc(other.saves, func(n int) bool { return slices.Contains(u.saves, n) })
	})
	alone, besideWrite := false, false // what else its tools did
	for span := range written {
		alone, besideWrite = alone || !span.allSeen(), besideWrite || span.FirstWrite != 0
	}
	followsCalls := u.namesTool || u.namesCall || u.shared || u.outside
	switch {
	case withConversation:
		effects = alone && u.part != "" && (u.namesake || !followsCalls)
	case alone:
		isState := stateName.MatchString(u.File) || checkpointName.MatchString(u.File)
		return true, named || followsCalls || u.part == "" || isState && !u.namesake
	default:
		effects = u.namesake || besideWrite && !followsCalls
	}
	return effects, effects
}
