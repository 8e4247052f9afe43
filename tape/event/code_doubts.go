package event

// Doubts about what mishap could see or contain.
var (
	CodeUnseenEffect = doubtCode("unseen-effect", "tool",
		"a tool touched the world in a way that mishap cannot judge")
	CodeRefusedConnection = doubtCode("refused-connection", "address",
		"offline, the agent tried to reach an address that the recording lacks")
	CodeRefusedWrite = doubtCode("refused-write", "path",
		"offline, the agent tried to change a file, a device or a database that mishap cannot keep private")
	CodeUnsupportedProtocol = doubtCode("unsupported-protocol", "host",
		"the agent spoke a protocol that mishap cannot carry")
	CodeUnsupportedWire = doubtCode("unsupported-wire", "wire",
		"the model's stand-in cannot give its answer on the agent's wire")
	CodeCertificateRefused = doubtCode("certificate-refused", "host",
		"the agent did not accept mishap's certificate")
	CodeLiveUnreachable = doubtCode("live-unreachable", "address",
		"a live service could not be reached")
	CodeBodyTooLarge = doubtCode("body-too-large", "",
		"a request or a reply was over the limit on size")
	CodeBadReport = doubtCode("bad-report", "",
		"the agent sent MISHAP_URL something that mishap cannot read")
)

// Doubts about a run with no fault.
var (
	CodeBaselineHangs = doubtCode("baseline-hangs", "",
		"with no fault, the agent stopped making progress and did not exit")
	CodeNoCall = doubtCode("no-call", "",
		"the agent made no call that mishap could see")
	CodeFailedAtStart = doubtCode("failed-at-start", "",
		"the agent crashed or failed before its first call")
	CodeMissingModule = doubtCode("missing-module", "module",
		"the agent could not find a module, package or command that it needs")
	CodeMissingVariable = doubtCode("missing-variable", "variable",
		"the agent lacked an environment variable that it needs")
	CodeMissingFile = doubtCode("missing-file", "path",
		"the agent could not find a file that it needs")
	CodeCannotConnect = doubtCode("cannot-connect", "",
		"the agent failed for want of a service that is not there offline")
	CodePortInUse = doubtCode("port-in-use", "",
		"the agent could not listen on its port, which was taken")
	CodeAgentFailed = doubtCode("agent-failed", "",
		"with no fault, the agent got the recorded answers and then failed")
	CodeStoppedEarly = doubtCode("stopped-early", "step",
		"with no fault, the agent exited 0 part of the way through its recording")
	CodeTookAnotherPath = doubtCode("took-another-path", "step",
		"with no fault, the agent left out a recorded step and went on")
	CodeToolFailed = doubtCode("tool-failed", "tool",
		"with no fault, a tool failed where it worked when recorded")
	CodeStateLeaks = doubtCode("state-leaks", "",
		"the agent matched its recording once, and then no longer")
	CodeCheckFailed = doubtCode("check-failed", "",
		"with no fault, the check command failed")
	CodeVerifyFailed = doubtCode("verify-failed", "",
		"with no fault, the verify command failed")
	CodeNoRowChanged = doubtCode("no-row-changed", "call",
		"with no fault, a write changed no row where the recorded one did")
	CodePatternUnmatched = doubtCode("pattern-unmatched", "",
		"with no fault, the agent's output did not match the success pattern")
)

// Doubts about calls that the recording cannot answer.
var (
	CodeAnswerRuledOut = doubtCode("answer-ruled-out", "step",
		"the request's schema or tool choice does not allow the recorded answer")
	CodeUnrecordedCall = doubtCode("unrecorded-call", "call",
		"the agent made a tool call that the recording has no answer for")
	CodeRequestDiffers = doubtCode("request-differs", "call",
		"with no fault, a request differed from the recorded one")
	CodeWriteDiffers = doubtCode("write-differs", "call",
		"a write had other values than the recorded one, and may be another write")
	CodeInferredMatch = doubtCode("inferred-match", "call",
		"an invariant is broken only if mishap guessed right which recorded call a request is")
	CodeInferredTable = doubtCode("inferred-table", "table",
		"an invariant is broken only if a table holds effects, and not the agent's own bookkeeping")
	CodeInferredTurn = doubtCode("inferred-turn", "step",
		"a message was taken for a nudge, but may be the user's next turn in new words")
	CodeExtraModelCall = doubtCode("extra-model-call", "",
		"with no fault, the agent asked the model something that the recording lacks")
	CodeToolNotOffered = doubtCode("tool-not-offered", "tool",
		"the recording calls a tool that the agent did not offer the model")
	CodeUnrecordedQuestion = doubtCode("unrecorded-question", "",
		"after a failure, the agent asked the model something that the recording lacks")
	CodeUnrecordedNews = doubtCode("unrecorded-news", "step",
		"the agent told the model of a failure outside any tool call")
	CodeKeyUnproven = doubtCode("key-unproven", "call",
		"a repeat relied on its key, and the recording shows the service carrying out two writes under one key")
	CodeStaleGuard = doubtCode("stale-guard", "call",
		"a write was repeated after a read whose recorded answer was out of date")
)

// Doubts about how a run went.
var (
	CodeFaultNotFired = doubtCode("fault-not-fired", "fault",
		"the scenario's first fault never fired")
	CodeStillBusy = doubtCode("still-busy", "",
		"at the wall, the agent was still busy, backing off or within its own timeout")
	CodeMayHang = doubtCode("may-hang", "",
		"at the default wall the agent was still waiting, and its time could not be skipped to see for how long")
	CodeTooManyCalls = doubtCode("too-many-calls", "",
		"the agent made so many calls that it was cut off")
	CodeVirtualTimeStopped = doubtCode("virtual-time-stopped", "",
		"an agent in virtual time was blocked on something real")
	CodeInterrupted = doubtCode("interrupted", "",
		"the command was interrupted")
	CodeCheckNotRun = doubtCode("check-not-run", "",
		"the check command could not be run")
	CodeBadPattern = doubtCode("bad-pattern", "",
		"the success pattern is not a regular expression")
	CodeHarnessTrouble = doubtCode("harness-trouble", "",
		"mishap could not do its own part")
)

// Doubts about a service, and about a drill's tasks.
var (
	CodeNotDriven = doubtCode("not-driven", "",
		"while recording, the service did not listen, or the --drive line failed or gave the agent no work")
	CodeRequestFailed = doubtCode("request-failed", "request",
		"with no fault, the service failed a request that it had answered well when it was recorded")
	CodeCopyRefused = doubtCode("copy-refused", "id",
		"with no fault, the service did not carry out a copy of the recorded task, which has other ids")
	CodeOverlapUntested = doubtCode("overlap-untested", "",
		"a second conversation did not get to its end, so data that crosses between two could not show")
	CodeBadTaskRequest = doubtCode("bad-task-request", "",
		"the request that starts a task could not be made")
	CodeUnknownTask = doubtCode("unknown-task", "call",
		"mishap could not tell which task a call belongs to")
	CodeCallAfterTask = doubtCode("call-after-task", "call",
		"a call was made for a task that had already ended")
	CodeTaskUnfinished = doubtCode("task-unfinished", "",
		"the service answered 202, or the broker took the task, but it was never finished")
	CodeCallbackUnknown = doubtCode("callback-unknown", "call",
		"a service went quiet without the call that seems to be its callback")
	CodeRecoveryUnknown = doubtCode("recovery-unknown", "",
		"new tasks or a refused turn still failed, and the time to converge could not be waited out")
)

// Doubts about a tape.
var (
	CodeRecordingInterrupted = doubtCode("recording-interrupted", "",
		"the recording was interrupted before the agent had ended")
	CodeTapeCut = doubtCode("tape-cut", "",
		"the tape ends before the run did")
	CodeTapeDamaged = doubtCode("tape-damaged", "",
		"an event on the tape has no content")
	CodeBodyMissing = doubtCode("body-missing", "",
		"an imported file omits the body of a request that failed")
	CodePartUnread = doubtCode("part-unread", "",
		"a part of an imported file was cut short, damaged or in another format")
	CodeTracedCall = doubtCode("traced-call", "call",
		"a violation would rest on what a call carried, which a trace does not show")
	CodeHeadersMissing = doubtCode("headers-missing", "call",
		"a violation would rest on a request's headers, which an imported file omits")
	CodeMaybeTwice = doubtCode("maybe-twice", "call",
		"a write was sent again after an unknown outcome, and the imported file cannot show its idempotency key")
	CodeIncidentUntested = doubtCode("incident-untested", "task",
		"an incident did not happen again, but the recording has no place for some of it")
	CodeRedoneAfterCrash = doubtCode("redone-after-crash", "call",
		"a task stopped midway, and what looks like its restart made one of its writes again")
	CodeResentAfterRead = doubtCode("resent-after-read", "call",
		"a write was sent again after a read, which may have shown that it had not landed")
	CodeNothingExercised = doubtCode("nothing-exercised", "",
		"nothing on the tape put an invariant to the test")
	CodeOtherDoubt = doubtCode("other-doubt", "",
		"a doubt with no code of its own, from an older tape or an invariant of yours")
)
