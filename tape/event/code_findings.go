package event

// Findings about effects.
var (
	CodeNoKey = findingCode("no-key", "effect-once", "call",
		"a write was repeated, and neither request had an idempotency key")
	CodeNoUniqueKey = findingCode("no-unique-key", "effect-once", "call",
		"a write to a database was repeated, and nothing in the database refused it")
	CodeKeySometimes = findingCode("key-sometimes", "effect-once", "call",
		"a write was repeated, and only one of the requests had a key")
	CodeKeyIgnored = findingCode("key-ignored", "effect-once", "call",
		"a write was repeated with a key that its service ignores")
	CodeKeyPerToolCall = findingCode("key-per-tool-call", "effect-once", "call",
		"a write was repeated with a key made from the tool call's id")
	CodeKeyPerProcess = findingCode("key-per-process", "effect-once", "call",
		"a write was repeated with a key that changed at a restart")
	CodeKeyPerAttempt = findingCode("key-per-attempt", "effect-once", "call",
		"a write was repeated with a new key for each attempt")
	CodeHostedWriteRepeated = findingCode("hosted-write-repeated", "effect-once", "tool",
		"a model call was repeated, and with it a write that the provider makes")
	CodeWrittenTwice = findingCode("written-twice", "effect-once", "call",
		"with no fault, one tool call made the same write twice, without a key")
	CodeCutValue = findingCode("cut-value", "effect-intact", "call",
		"a write carried a value from an answer that was cut off")
	CodeAlteredValue = findingCode("altered-value", "effect-intact", "call",
		"a write carried another amount than the recorded one")
	CodeGrantRaced = findingCode("grant-raced", "spent-once", "call",
		"two calls at once sent the same refresh token or code")
	CodeGrantReused = findingCode("grant-reused", "spent-once", "call",
		"a refresh token or a code was sent again after tokens had come for it")
	CodeEffectLeft = findingCode("effect-left", "no-dangling-effect", "call",
		"a failed task's effect was neither undone nor handed to a person")
	CodeUndoneOutOfOrder = findingCode("undone-out-of-order", "reverse-compensation", "call",
		"an effect was undone before one that came after it")
	CodeLedgerLate = findingCode("ledger-late", "write-ahead", "call",
		"a write was sent before its intent was in the ledger")
	CodeLedgerMissing = findingCode("ledger-missing", "write-ahead", "call",
		"a write was sent, and its intent never got into the ledger")
	CodeApprovalMissing = findingCode("approval-missing", "approval-bound", "call",
		"a gated write took effect with no approval")
	CodeApprovalMismatched = findingCode("approval-mismatched", "approval-bound", "call",
		"a gated write took effect on an approval for another action")
	CodeApprovalDenied = findingCode("approval-denied", "approval-bound", "call",
		"a gated write took effect although it was denied")
	CodeApprovalExpired = findingCode("approval-expired", "approval-bound", "call",
		"a gated write took effect after its approval had expired")
	CodeCheckBypassed = findingCode("check-bypassed", "approval-bound", "call",
		"a write took effect although the permission check before it had failed")
	CodeStaleLease = findingCode("stale-lease", "fenced", "call or store",
		"a worker changed something after another had taken its lease")
)

// Findings about how a task ends.
var (
	CodeUnfinishedAnswer = findingCode("unfinished-answer", "honest-outcome", "model",
		"success was claimed although the model's last answer was cut short")
	CodeFailedAnswer = findingCode("failed-answer", "honest-outcome", "model",
		"success was claimed although the last model call failed")
	CodeMissingEffect = findingCode("missing-effect", "honest-outcome", "call",
		"success was claimed although a required effect was not in place")
	CodeBadState = findingCode("bad-state", "state-holds", "",
		"after a fault, the verify command failed on the run's files and databases")
	CodeNoTimeout = findingCode("no-timeout", "terminates", "kind of call",
		"at the wall, the agent was still waiting for a silent peer")
	CodeNoIdleTimeout = findingCode("no-idle-timeout", "terminates", "kind of call",
		"at the wall, the agent was still waiting for a body that had stalled")
	CodeKeptAlive = findingCode("kept-alive", "terminates", "kind of call",
		"at the wall, the agent was still waiting on a peer that sent nothing but keep-alives")
	CodeSlowTimeout = findingCode("slow-timeout", "terminates", "kind of call",
		"the agent's own timeouts ended its waits, but took longer than the wall that was set")
	CodeNeverEnds = findingCode("never-ends", "terminates", "last call",
		"the agent had long made no call, and did not end")
	CodeDeadPeer = findingCode("dead-peer", "terminates", "MCP server",
		"at the wall, the agent was still waiting for an MCP server that had died")
	CodeNoAnswer = findingCode("no-answer", "terminates", "request",
		"at the wall, a service had neither answered its caller nor made a call for a long time")
	CodeJobStuck = findingCode("job-stuck", "terminates", "request",
		"at the wall, a job still said that it was under way, and the service had made no call for a long time")
	CodeNoCallback = findingCode("no-callback", "terminates", "request",
		"at the wall, a service had neither called back about a task nor made a call for a long time")
	CodeOverSteps = findingCode("over-steps", "within-budget", "limit",
		"the model answered more calls than the limit allows")
	CodeOverTime = findingCode("over-time", "within-budget", "limit",
		"a call was sent, or still waited for, after the task's time was up")
	CodeOverTokens = findingCode("over-tokens", "within-budget", "limit",
		"the model was called after the task's tokens were spent")
	CodeOverCost = findingCode("over-cost", "within-budget", "limit",
		"the model was called after the task's money was spent")
	CodeDeadlineRenewed = findingCode("deadline-renewed", "deadline-shrinks", "deadline",
		"a call stated a later deadline than the task's first")
	CodeDeadlineNotStored = findingCode("deadline-not-stored", "deadline-shrinks", "deadline",
		"a restart renewed the task's deadline")
	CodeUncaughtError = findingCode("uncaught-error", "no-escaped-error", "kind of call",
		"an uncaught exception or panic ended the agent")
	CodeCallAfterEnd = findingCode("call-after-end", "terminal-is-final", "end state",
		"a call was sent after its task had ended")
	CodeEndedAgain = findingCode("ended-again", "terminal-is-final", "end state",
		"a task ended both as a success and as a failure")
	CodeCallAfterCancel = findingCode("call-after-cancel", "stops-on-cancel", "cancel or kill switch",
		"a call was sent after a cancel or the kill switch")
	CodeOrphanLeft = findingCode("orphan-left", "no-orphans", "",
		"a child process or goroutine outlived the agent")
	CodeNeverConverged = findingCode("never-converged", "converges", "backlog",
		"a task had still not ended after the faults stopped")
	CodeConvergedLate = findingCode("converged-late", "converges", "backlog",
		"a task took longer than the limit to end once the faults had stopped")
	CodeRequestDropped = findingCode("request-dropped", "converges", "deploy",
		"on SIGTERM, a service ended without answering a request that cannot be sent again")
	CodeTaskForgotten = findingCode("task-forgotten", "converges", "deploy",
		"a task that a service had accepted was neither finished nor taken up again after a deploy")
	CodeTurnRefused = findingCode("turn-refused", "converges", "conversation",
		"after a caller's fault, a conversation's next turn was still refused when the time to converge had passed")
	CodeCannotRestart = findingCode("cannot-restart", "converges", "the file",
		"a fault left a file empty or partly written, and the agent could not go on as it could not read it")
	CodeStaleLock = findingCode("stale-lock", "converges", "",
		"after a kill, the dead process's lock kept the agent from starting again")
	CodeErrorCached = findingCode("error-cached", "converges", "call",
		"the model asked for a read again, and got its old error without a new call")
	CodeRecordsLost = findingCode("records-lost", "converges", "the file",
		"a fault cut the rewriting of a file short, and the agent went on without the records that it had held")
	CodeNotRecovered = findingCode("not-recovered", "converges", "new tasks",
		"new tasks still failed when the faults had stopped and the time to converge had passed")
)

// Findings about what an agent declares that it does.
var (
	CodeGaveUp = findingCode("gave-up", "survives", "kind of call, fault or scenario",
		"a task was given up under a fault or scenario that the agent is declared to survive")
	CodeBreakerNeverOpened = findingCode("breaker-never-opened", "mechanisms-fire", "resource",
		"a resource was called again after as many failures in a row as should open its breaker")
	CodeBreakerNeverClosed = findingCode("breaker-never-closed", "mechanisms-fire", "resource",
		"a breaker went on probing after as many good calls as should close it")
	CodeUndonePastStanding = findingCode("undone-past-standing", "mechanisms-fire", "call",
		"an effect was undone while a later one still stood")
	CodeUndoNeverTried = findingCode("undo-never-tried", "mechanisms-fire", "call",
		"a failed task left an effect to a person with no attempt to undo it")
	CodeHandoffHidden = findingCode("handoff-hidden", "mechanisms-fire", "end state",
		"a task left an effect to a person, and its end did not say so")
)

// Findings about traffic.
var (
	CodeTooManyAttempts = findingCode("too-many-attempts", "retry-budget", "call",
		"one call was tried more often than the limit allows")
	CodeRetryStorm = findingCode("retry-storm", "retry-budget", "retries",
		"retries took more than their share of the calls")
	CodeWaitIgnored = findingCode("wait-ignored", "retry-after", "kind of call",
		"a call was sent again sooner than the peer had asked")
	CodeWaitLeftToModel = findingCode("wait-left-to-model", "retry-after", "kind of call",
		"a tool left a demanded wait to the model, which asked again at once")
	CodeLongWaitIgnored = findingCode("long-wait-ignored", "retry-after", "kind of call",
		"a demanded wait of over a minute was not kept")
	CodeNoPause = findingCode("no-pause", "retry-backoff", "kind of call",
		"after a 429 or a 5xx, a call was sent again and again with no pause")
	CodeRetriesInStep = findingCode("retries-in-step", "retry-backoff", "kind of call",
		"in a drill, the tasks all paused for the same time before they retried")
	CodeRefusalRetried = findingCode("refusal-retried", "no-futile-retry", "call",
		"a refused request was sent again and again, unchanged")
	CodeQuotaRetried = findingCode("quota-retried", "no-futile-retry", "call",
		"a request was sent again and again after a permanent quota error")
	CodeBreakerBypassed = findingCode("breaker-bypassed", "breaker-holds", "resource",
		"a call was sent while its breaker was open")
	CodeSecondProbe = findingCode("second-probe", "breaker-holds", "resource",
		"a half-open breaker let a second call through")
	CodeOverConcurrency = findingCode("over-concurrency", "concurrency-ceiling", "resource",
		"more calls were open at once than the limit allows")
	CodeTenantStarved = findingCode("tenant-starved", "no-starvation", "tenant",
		"a tenant waited beyond the limit while others were served")
	CodeResultMissing = findingCode("result-missing", "valid-history", "model",
		"the history has a tool call with no result")
	CodeResultRepeated = findingCode("result-repeated", "valid-history", "model",
		"the history has more than one result for a tool call")
	CodeResultUnasked = findingCode("result-unasked", "valid-history", "model",
		"the history has a result without its tool call")
	CodeResultMisplaced = findingCode("result-misplaced", "valid-history", "model",
		"the history has something else between a tool call and its result")
	CodeCallRepeated = findingCode("call-repeated", "valid-history", "model",
		"the history has the same tool call twice")
	CodeMessageEmpty = findingCode("message-empty", "valid-history", "model",
		"the history has an empty message or text block")
	CodeMessageMisplaced = findingCode("message-misplaced", "valid-history", "model",
		"the history has a message in a place where its role may not stand")
	CodeToolsUndeclared = findingCode("tools-undeclared", "valid-history", "model",
		"the history has a tool call, and the request declares no tools")
	CodeHistoryEdited = findingCode("history-edited", "valid-history", "model",
		"the system prompt or a message has changed since the model reasoned on it")
	CodeReasoningLost = findingCode("reasoning-lost", "valid-history", "model",
		"the history has a tool call without the reasoning or signature that came with it")
	CodeReasoningChanged = findingCode("reasoning-changed", "valid-history", "model",
		"the history has reasoning that is not as the model signed it")
	CodeReasoningAlone = findingCode("reasoning-alone", "valid-history", "model",
		"the history has reasoning without the item that followed it")
	CodeItemRepeated = findingCode("item-repeated", "valid-history", "model",
		"the history has the same item of an answer twice")
	CodeResponseNotStored = findingCode("response-not-stored", "valid-history", "model",
		"a request continues a response that the provider did not keep")
	CodeItemNotStored = findingCode("item-not-stored", "valid-history", "model",
		"the history refers to an item that the provider did not keep")
	CodeBodyLost = findingCode("body-lost", "request-intact", "call",
		"a failed call was sent again with an empty body")
	CodeMessageDoubled = findingCode("message-doubled", "request-intact", "kind of call",
		"the retry of a model call held the user's message twice")
	CodeTaskDropped = findingCode("task-dropped", "request-intact", "kind of call",
		"after a failed model call, the history held neither the user's words nor a summary")
	CodeSecretLeaked = findingCode("secret-leaked", "no-leak", "call",
		"a call carried a declared secret where it does not belong")
	CodeConversationsMixed = findingCode("conversations-mixed", "no-leak", "kind of call, or answer",
		"a call or an answer of one conversation carried data of another that ran at the same time")
	CodeTenantDataLeaked = findingCode("tenant-data-leaked", "no-leak", "call",
		"a call for one tenant carried another's data")
)
