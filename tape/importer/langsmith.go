package importer

// langSmith reads runs, as its API and SDKs give them. Their session_id is the project, and no conversation.
var langSmith = &recordFormat{
	name: "LangSmith",
	locate: func(o *object) (place, bool) {
		if !o.members.has("run_type") || !o.members.has("start_time") {
			return place{}, false
		}
		at := langSmithPlace(o.members)
		at.process = attributes{"process.pid": unquote(o.members["extra"]).Get("runtime.pid")}
		return at, true
	},
	span: func(json attributes) *span {
		s := newSpan(langSmithPlace(json), json.text("id"), json.text("parent_run_id"))
		extra := unquote(json["extra"])
		metadata, parameters := extra.Get("metadata"), extra.Get("invocation_params")
		s.name, s.failed = json.text("name"), json.text("error") != ""
		s.attributes = attributes{
			"input.value": json["inputs"], "output.value": json["outputs"], "exception.message": json["error"],
			"session.id": first(metadata, "session_id", "thread_id", "conversation_id"),
		}
		switch json.text("run_type") {
		case "llm":
			s.attributes.fill(attributes{
				"gen_ai.operation.name":     textValue("chat"),
				"gen_ai.request.model":      first(extra, "metadata.ls_model_name", "invocation_params.model"),
				"gen_ai.tool.definitions":   parameters.Get("tools"),
				"gen_ai.usage.input_tokens": json["prompt_tokens"], "gen_ai.usage.output_tokens": json["completion_tokens"],
			})
		case "tool":
			s.attributes.fill(attributes{
				"gen_ai.operation.name": textValue("execute_tool"), "gen_ai.tool.call.id": extra.Get("tool_call_id"),
			})
			if output := unquote(json["outputs"]).Get("output"); output.Exists() {
				s.attributes["output.value"] = output
			}
		}
		return s
	},
}

func langSmithPlace(json attributes) place {
	return place{
		trace: json.text("trace_id", "id"), start: parseTime(json["start_time"]), end: parseTime(json["end_time"]),
	}
}
