package wire

import (
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

func (w *responsesWriter) stream() {
	if w.request.Background {
		w.emitState("response.created", "queued")
		w.emitState("response.queued", "queued")
	} else {
		w.emitState("response.created", "in_progress")
	}
	w.emitState("response.in_progress", "in_progress")
	for i, p := range w.parts {
		s := partStream{w, p, i, isCut(w.answer) && w.partStatus(i) != "completed"}
		switch {
		case p.call != nil:
			s.streamCall()
		case p.thought != nil:
			s.streamThought()
		case p.hosted != nil:
			s.streamHosted()
		default:
			s.streamText()
		}
		if !s.cut {
			s.announce("done", func() { w.putPart(p, w.answer.Text, w.partStatus(i)) })
		}
	}
	if w.answer.Finish == event.FinishError {
		// The reference has the error's members at the top; the service, and so its clients, nest them.
		w.emit("error", `,"code":"server_error","message":$,"param":null,`+
			`"error":{"type":"server_error","code":"server_error","message":$,"param":null}`,
			openAIServerError, openAIServerError)
	}
	if w.answer.Finish != event.Unfinished {
		w.emitState("response."+w.status(), w.status())
	}
}

func (w *responsesWriter) emit(kind, template string, values ...any) {
	w.open(kind)
	w.put(template, values...)
	w.endEvent()
}

func (w *responsesWriter) emitState(kind, status string) {
	w.open(kind)
	w.put(`,"response":`)
	w.state(status)
	w.endEvent()
}

func (w *responsesWriter) endEvent() { w.send(`,"sequence_number":$}`+"\n\n", len(w.chunks)) }

// A partStream sends the events of one item, but for the last, which has all of it.
type partStream struct {
	*responsesWriter
	part
	index int
	cut   bool // the stream ends inside it
}

func (s *partStream) announce(stage string, putItem func()) {
	s.open("response.output_item." + stage)
	s.put(`,"output_index":$,"item":`, s.index)
	putItem()
	s.endEvent()
}

// about sends an event about the item.
func (s *partStream) about(kind, template string, values ...any) {
	s.open(kind)
	s.put(`,"item_id":$,"output_index":$`, s.ID, s.index)
	s.put(template, values...)
	s.endEvent()
}

// spell sends a text in pieces, as the events KIND.delta, and then whole in a member of KIND.done.
// Each event also has the members in rest.
func (s *partStream) spell(kind, member, text string, rest raw) {
	delta := kind + ".delta"
	for piece := range pieces(text) {
		s.about(delta, `$,"delta":$`, rest, piece)
	}
	if !s.cut {
		s.about(kind+".done", `$,$:$`, rest, member, text)
	}
}

func (s *partStream) streamText() {
	s.announce("added", func() { s.put(textItemHead+`]}`, s.ID, "in_progress") })
	s.about("response.content_part.added", `,"content_index":0,"part":`+textPart, "")
	s.spell("response.output_text", "text", s.answer.Text, `,"content_index":0,"logprobs":[]`)
	if !s.cut {
		s.about("response.content_part.done", `,"content_index":0,"part":`+textPart, s.answer.Text)
	}
}

func (s *partStream) streamThought() {
	s.announce("added", func() { s.putThought(s.ID, &event.Thought{Form: s.thought.Form}) })
	if s.thought.Text == "" {
		return
	}
	holder, text := "response.reasoning_summary_part", "response.reasoning_summary_text"
	place := raw(`,"summary_index":0`)
	if s.thought.Form == openReasoning {
		holder, text, place = "response.content_part", "response.reasoning_text", `,"content_index":0`
	}
	const template = `$,"part":{"type":$,"text":$}`
	s.about(holder+".added", template, place, thoughtPartKind(s.thought), "")
	s.spell(text, "text", s.thought.Text, place)
	s.about(holder+".done", template, place, thoughtPartKind(s.thought), s.thought.Text)
}

func (s *partStream) streamCall() {
	kind, _ := kindOf(s.call)
	begun := *s.call
	if kind.events != "" {
		begun.Arguments = ""
	}
	spellsCommands := kind == shellCall && s.answer.Progress
	if spellsCommands {
		begun.Arguments = `{"action":{"commands":[]}}`
	}
	s.announce("added", func() { s.putCall(s.ID, &begun, "in_progress") })
	switch kind {
	case functionCall:
		for piece := range pieces(s.call.Arguments) {
			s.about("response.function_call_arguments.delta", `,"delta":$`, piece)
		}
		if !s.cut {
			s.about("response.function_call_arguments.done", `,"name":$,"arguments":$`, s.call.Name, s.call.Arguments)
		}
	case customCall:
		s.spell(kind.events, kind.member, s.call.Arguments, "")
	}
	if spellsCommands {
		s.streamCommands(gjson.Get(s.call.Arguments, "action.commands"))
	}
}

func (s *partStream) streamCommands(commands gjson.Result) {
	const kind, place = "response.shell_call_command.", `,"output_index":$,"command_index":$`
	for i, command := range commands.Array() {
		s.emit(kind+"added", place+`,"command":""`, s.index, i)
		for piece := range pieces(command.Str) {
			s.emit(kind+"delta", place+`,"delta":$`, s.index, i, piece)
		}
		s.emit(kind+"done", place+`,"command":$`, s.index, i, command.Str)
	}
}

// hostedBeginnings has the members of a hosted item that differ before the provider has worked on it.
var hostedBeginnings = map[string]string{
	"web_search_call":       `{"status":"in_progress"}`,
	"file_search_call":      `{"status":"in_progress","results":null}`,
	"code_interpreter_call": `{"status":"in_progress","code":"","outputs":null}`,
	"image_generation_call": `{"status":"in_progress","result":null}`,
	"mcp_call":              `{"status":"in_progress","arguments":"","output":null,"error":null}`,
	"mcp_list_tools":        `{"tools":[]}`,
	"shell_call":            `{"status":"in_progress","action":{"commands":[]}}`,
	"shell_call_output":     `{"status":"in_progress","output":[]}`,
}

func (s *partStream) streamHosted() {
	whole := gjson.Parse(s.hosted.Item)
	kind := whole.Get("type").Str
	if !s.answer.Progress && (kind == "compaction" || findKind(kind) == shellCall) {
		kind = "" // it comes whole, with no events of its own
	}
	s.announce("added", func() {
		begun, replaced := gjson.Parse(hostedBeginnings[kind]), []string{"id"}
		for key := range members(begun) {
			replaced = append(replaced, key)
		}
		s.put(`{"id":$`, s.ID)
		s.putMembers(whole, replaced...)
		s.putMembers(begun)
		s.put(`}`)
	})
	for i, stage := range hostedStages[kind] {
		if stage == "completed" && hostedFailed(whole) && (kind == "mcp_call" || kind == "mcp_list_tools") {
			stage = "failed"
		}
		if s.about("response."+kind+"."+stage, ""); i == 0 && kind == "mcp_call" {
			s.spell("response.mcp_call_arguments", "arguments", whole.Get("arguments").Str, "")
		} else if i == 0 && kind == "code_interpreter_call" {
			s.spell("response.code_interpreter_call_code", "code", whole.Get("code").Str, "")
		}
	}
	switch kind {
	case shellCall.kind:
		s.streamCommands(whole.Get("action.commands"))
	case shellCall.result:
		const kind = "response.shell_call_output_content."
		for i, output := range whole.Get("output").Array() {
			s.about(kind+"delta", `,"command_index":$,"delta":{"stdout":$,"stderr":$}`,
				i, output.Get("stdout").Str, output.Get("stderr").Str)
			s.about(kind+"done", `,"command_index":$,"output":[$]`, i, raw(output.Raw))
		}
	}
}
