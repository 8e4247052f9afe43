package fault

import (
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestASplitFallsInsideACharacterOrElseInsideTheContent(t *testing.T) {
	for _, tc := range []struct {
		events []string
		i, at  int
	}{
		{nil, 0, 0},
		{[]string{"role", "text", "stop", "done"}, 1, 2},
		{[]string{"role", "one", "two", "café", "stop", "done"}, 3, 4},
	} {
		var chunks []event.Chunk
		for _, data := range tc.events {
			chunks = append(chunks, event.Chunk{Data: []byte(data)})
		}
		if i, at := splitPlace(chunks); i != tc.i || at != tc.at {
			t.Errorf("%q is split in event %d at %d, want %d at %d", tc.events, i, at, tc.i, tc.at)
		}
	}
}
