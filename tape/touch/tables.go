package touch

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/words"
)

// A Table is one that a good run writes to, in a database. The records of a text file are a table too.
type Table struct {
	Name string
	// Effects means that its writes are effects. Otherwise they are the agent's own bookkeeping.
	Effects bool
	// Unsure means that they are taken for effects, but may be bookkeeping.
	Unsure bool
	// Uncounted is the name of a write to it of which the store does not say whether it changed anything.
	Uncounted string
	// Limit is the limit that such a write to a file went past.
	Limit string
	// File is the [Family] of the files that it is kept in, if any.
	File string
	// Unread means that offline runs do not look into its file: it is writable, or its use shows that it holds no effects.
	Unread bool
}

// Guess is the doubt to which a violation gives way, or nil if the table is surely what it is taken for.
func (t Table) Guess() *event.Doubt {
	if !t.Unsure {
		return nil
	}
	return &event.Doubt{
		Code: event.CodeInferredTable, Subject: t.Name,
		Reason: "the writes to " + t.Name + " may be effects, or only the agent's own bookkeeping",
		Remedy: fmt.Sprintf("Say which, in mishap.yaml: effects: [%q], or bookkeeping: [%[1]q]", t.Name),
	}
}

// Tables sorts those of a good run, as far as the rules leave that open.
func Tables(events []event.Event, rules tape.Rules) (tables []Table) {
	if !slices.ContainsFunc(events, func(e event.Event) bool { return e.Request != nil && e.Request.Table != "" }) {
		return nil
	}
	reader := tableReader{rules: rules, files: changedFiles(events), queues: brokersIn(events)}
	for i := range events {
		reader.observe(&events[i])
	}
	// The plain cases come first. Their effects show which tools do something besides keeping the other tables.
	for _, isPlain := range []bool{true, false} {
		for _, u := range reader.uses {
			cameAndWent := u.wire == event.FileWire && len(reader.filesOf(u)) == 0
			if cameAndWent || u.File != "" && rules.IsWritable(u.File) {
				u.Unread = true
			} else if effects, declared := rules.Table(u.Name); declared {
				u.Effects = effects
			} else if !u.Effects && (!isPlain || u.isPlain()) {
				u.Table = reader.guess(u)
			}
		}
		for _, u := range reader.uses {
			if isPlain && u.Effects {
				reader.answers.credit(u.writes)
			}
		}
	}
	for _, u := range reader.uses {
		tables = append(tables, u.Table)
	}
	return tables
}

// WithGuesses returns the rules with the tables added that are taken to hold effects.
func WithGuesses(rules tape.Rules, tables []Table) tape.Rules {
	for _, t := range tables {
		if t.Effects {
			rules.Effects = append(slices.Clip(rules.Effects), t.Name)
		}
	}
	for _, t := range tables {
		if effects, _ := rules.Table(t.Name); effects && !t.Effects && t.File != "" { // by its file or folder, or by another's pattern
			rules.Bookkeeping = append(slices.Clip(rules.Bookkeeping), t.Name)
		}
	}
	return rules
}

// FilesOf lists the families of the files in which tables are kept.
func FilesOf(tables []Table) (families []string) {
	for _, t := range tables {
		if t.File != "" && !t.Unread {
			families = append(families, t.File)
		}
	}
	return families
}

// A tableUse is the evidence about one table.
type tableUse struct {
	Table
	wire   string
	part   string // see [event.Request], if its file is sorted part by part
	writes []int  // their events
	saves  []int  // for each of those, the first event of the same change to the file
	// inside and outside say when it was written: while a tool ran, or while none did.
	inside, outside bool
	// carries means that a write had a value of a running tool call, and echoes one of a structured answer.
	carries, echoes bool
	// late means that a write to a file had a value of a tool call that had ended, and whole that it had all of several.
	late, whole  bool
	early        bool // it was written before any tool ran
	conversation bool // it holds the prompt, or tool calls as the model gave them
	beyondKeys   bool // it holds more than keys and times, which only mark what was done
	namesTool    bool
	namesCall    bool // a write had the id of a running tool call
	// namesake means that a tool that wrote to it has a word of its name, as log_expense has of expense_log.
	namesake bool
	// shared means that one statement served different tools, as a journal's does.
	shared  bool
	toolsOf map[string]string // by statement
}

// bookkeepingName matches a word of the names of checkpoints, journals, queues and logs, and the schemas of durable engines.
var bookkeepingName = regexp.MustCompile(`(?i)(^|[._/-])(checkpoints?|snapshots?|journals?|queues?|jobs?|logs?|audit|attempts?|` +
	`traces?|spans?|metrics?|caches?|locks?|leases?|heartbeats?|sessions?|idempotency|migrations?|workflows?|` +
	`dbos|pgboss|graphile|procrastinate|celery)([._/-]|$)`)

var markerField = regexp.MustCompile(`(?i)^(idempotency_?|dedupe?_?)?key$|_at$`)

// ownName leaves out the file that a table is in, and all but the last folder of a file.
func (u *tableUse) ownName() string {
	if u.part != "" {
		return u.part
	} else if u.wire == event.FileWire {
		return path.Join(path.Base(path.Dir(u.Name)), path.Base(u.Name))
	}
	return u.Name[strings.LastIndexByte(u.Name, ':')+1:]
}

// IsNamedLikeBookkeeping reports whether a table's name is that of a checkpoint, a journal, a queue or a log.
func IsNamedLikeBookkeeping(table string) bool { return bookkeepingName.MatchString(table) }

func (u *tableUse) isNamedLikeBookkeeping() bool { return IsNamedLikeBookkeeping(u.ownName()) }

// isPlain reports whether the guess does not depend on what else the tools do.
func (u *tableUse) isPlain() bool {
	return !u.namesTool && !u.shared && !u.isNamedLikeBookkeeping() && (u.wire != event.FileWire || !stateName.MatchString(u.Name))
}

// byValues guesses from what was written, and when.
func (u *tableUse) byValues() Table {
	t, named := u.Table, u.isNamedLikeBookkeeping()
	switch journal := u.namesTool || u.shared; {
	case u.conversation, !u.beyondKeys, named && (!u.namesake || !u.carries), journal && u.outside, u.namesTool && u.shared:
	case u.carries:
		t.Effects, t.Unsure = true, named || journal || u.outside
	case u.echoes, u.inside && !u.outside && !journal:
		t.Effects, t.Unsure = true, true
	}
	return t
}

type tableReader struct {
	rules   tape.Rules
	marks   Marks
	save    int // the first of the writes that are being read, or 0
	running []event.ToolCall
	ended   []event.ToolCall
	answers answerSpans
	files   []*file
	queues  brokers
	output  match.Values // of the last answer, if that is JSON
	uses    []*tableUse
	byCall  map[int]*event.Request
}

func (r *tableReader) observe(e *event.Event) {
	r.marks.Observe(e)
	r.answers.observe(e)
	if e.Request == nil {
		r.save = 0
	}
	switch request := e.Request; {
	case e.Reply != nil && e.Reply.Answer != nil:
		r.running = append(r.running, e.Reply.Answer.Calls...)
		if r.output = nil; gjson.Valid(e.Reply.Answer.Text) {
			r.output = match.JSONValues(e.Reply.Answer.Text)
		}
	case e.Outcome != nil && e.Outcome.Effect == event.Unknown && r.byCall[e.Call] != nil:
		r.use(r.byCall[e.Call].Table).Uncounted = r.byCall[e.Call].Name
	case request == nil:
	case request.Peer == event.Model: // a call has ended once its result goes back
		r.running = slices.DeleteFunc(r.running, func(c event.ToolCall) bool {
			hasEnded := bytes.Contains(request.Body, []byte(c.ID))
			if hasEnded {
				r.ended = append(r.ended, c)
			}
			return hasEnded
		})
	case request.Table != "" && len(request.Body) > 0: // a write to a file may not say what it changed
		if r.byCall == nil {
			r.byCall = map[int]*event.Request{}
		}
		r.byCall[e.N] = request
		u := r.useOf(request)
		r.save = cmp.Or(r.save, e.N)
		u.saves = append(u.saves, r.save)
		u.note(e.N, request)
		r.weigh(u, request)
	}
}

func (r *tableReader) use(table string) *tableUse {
	i := slices.IndexFunc(r.uses, func(u *tableUse) bool { return u.Name == table })
	if i < 0 {
		i, r.uses = len(r.uses), append(r.uses, &tableUse{Table: Table{Name: table}, toolsOf: map[string]string{}})
	}
	return r.uses[i]
}

func (u *tableUse) note(n int, write *event.Request) {
	u.wire, u.writes = write.Wire, append(u.writes, n)
	if write.InFile() {
		u.File = Family(write.Resource)
	}
	if limit := gjson.GetBytes(write.Body, "uncounted").Str; limit != "" {
		u.Uncounted, u.Limit = write.Name, limit
	}
}

func (r *tableReader) weigh(u *tableUse, write *event.Request) {
	values := gjson.GetBytes(write.Body, "values").Raw
	sent := match.JSONValues(values)
	if write.Wire == event.FileWire {
		sent = sent.InWords()
	}
	u.conversation = u.conversation || slices.Contains(append(r.marks.In([]byte(values)), write.Holds...), event.HoldsConversation)
	isOf := func(call event.ToolCall) bool {
		given := match.JSONValues(call.Arguments)
		return carries(sent, given) || write.Wire == event.FileWire && quotes(sent, given)
	}
	isAllOf := func(call event.ToolCall) bool {
		given := match.JSONValues(call.Arguments)
		return len(given) > 1 && !slices.ContainsFunc(given, func(v match.Value) bool { return !sent.HasAnywhere(v) })
	}
	u.late = u.late || write.InFile() && slices.ContainsFunc(r.ended, isOf)
	u.whole = u.whole || slices.ContainsFunc(r.ended, isAllOf)
	u.early = u.early || len(r.running)+len(r.ended) == 0
	u.beyondKeys = u.beyondKeys || len(sent) == 0 ||
		slices.ContainsFunc(sent, func(v match.Value) bool { return !markerField.MatchString(v.Field) })
	u.echoes = u.echoes || carries(sent, r.output)
	if len(r.running) == 0 {
		u.outside = true
		return
	}
	u.inside = true
	var tools []string
	for _, call := range r.running {
		tools = append(tools, call.Name)
		u.carries = u.carries || isOf(call)
		u.namesTool = u.namesTool || sent.HasAnywhere(match.Value{Text: call.Name})
		u.namesCall = u.namesCall || call.ID != "" && strings.Contains(values, call.ID)
		u.namesake = u.namesake || words.Of(words.Stems(call.Name)).Shared(words.Of(words.Stems(u.ownName()))) > 0
	}
	slices.Sort(tools)
	statement, these := gjson.GetBytes(write.Body, "sql").Str, strings.Join(slices.Compact(tools), " ")
	u.shared = u.shared || u.toolsOf[statement] != "" && u.toolsOf[statement] != these
	u.toolsOf[statement] = these
}

// carries reports whether a write has one of the values that the model gave. A short one counts only under its own name.
func carries(sent, given match.Values) bool {
	const telling = 3
	return slices.ContainsFunc(given, func(v match.Value) bool {
		isFlag := v.Text == "" || v.Text == "true" || v.Text == "false"
		return !isFlag && (sent.Has(v) || len(v.Text) >= telling && sent.HasAnywhere(v))
	})
}

// quotes reports whether a line of a file has a text that the model gave, or is a line of one.
func quotes(sent, given match.Values) bool {
	const telling = 12
	within := func(part, whole match.Value) bool {
		return len(part.Text) >= telling && strings.Contains(whole.Text, part.Text)
	}
	return slices.ContainsFunc(given, func(v match.Value) bool {
		return slices.ContainsFunc(sent, func(w match.Value) bool { return within(v, w) || within(w, v) })
	})
}
