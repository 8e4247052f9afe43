// Package tape reads and writes tapes: JSON Lines files that hold a header and
// then every event of one run.
package tape

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// formatVersion is the format that this package writes. It reads every earlier one too.
const formatVersion = 2

// A Tape is a whole run in memory.
type Tape struct {
	Header Header
	Events []event.Event
}

// All yields the events in order, and no error.
func (t *Tape) All() iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for i := 0; i < len(t.Events) && yield(&t.Events[i], nil); i++ {
		}
	}
}

// Source says how a tape was made.
type Source string

// The sources.
const (
	Recorded Source = "record" // real traffic, through record or proxy
	Imported Source = "import"
	Played   Source = "run" // against stand-ins, under a scenario or a drill
)

// A Header holds all that is needed to judge the tape and to run it again,
// except the command.
type Header struct {
	Source Source `json:"source"`
	// Case names the recording or the reference workflow that was run.
	Case      string     `json:"case,omitzero"`
	Reference *Reference `json:"reference,omitzero"`
	Services  []Service  `json:"services,omitzero"`
	// Placeholders maps each variable whose value was redacted to what stands for it.
	Placeholders map[string]string `json:"placeholders,omitzero"`
	// KnowsKeys means that mishap started the recorded agent, so that Placeholders has every model key that it had.
	KnowsKeys bool  `json:"knows_keys,omitzero"`
	Rules     Rules `json:"rules,omitzero"`
	// Scenario and Drill are what was played, in the form of their files.
	Scenario json.RawMessage `json:"scenario,omitzero"`
	Drill    json.RawMessage `json:"drill,omitzero"`
	// Wall is how long each start of the agent may take, if the user or the case has set that.
	Wall time.Duration `json:"wall,omitzero"`
	// Verified lists the subjects of the unseen effects that the run's verify command answers for.
	Verified []string `json:"verified,omitzero"`
	// Lacks says what an import is missing for replay.
	Lacks []string `json:"lacks,omitzero"`
	// Untimed means that an import's source does not say exactly when each
	// call was sent, so no pause between calls can be judged.
	Untimed bool `json:"untimed,omitzero"`
	// VirtualClock means that time passed only while the agent waited, so a
	// call reached the proxy almost as soon as it was sent.
	VirtualClock bool `json:"virtual_clock,omitzero"`
	// EffectsObserved means that the services themselves said what each call
	// changed. Otherwise that is a guess, and a service gets credit for honouring a key.
	EffectsObserved bool `json:"effects_observed,omitzero"`
	// Recording is the good run that the stand-ins were made from. In the
	// file, its events follow the header line.
	Recording []event.Event `json:"-"`
}

// Reference says which build of the reference runtime a tape was made with.
type Reference struct {
	Defect string `json:"defect,omitzero"`
	Store  string `json:"store,omitzero"`
}

// A Service is a URL that the agent reads from a variable.
type Service struct {
	Variable string `json:"variable"`
	URL      string `json:"url"`
}
