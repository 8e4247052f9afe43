package tape_test

import (
	"bytes"
	"testing"

	. "github.com/mishap-dev/mishap/tape"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func encode(t Failer, tape *Builder) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, &tape.Header)
	Check(t, err)
	for i := range tape.Events {
		Check(t, w.Append(&tape.Events[i]))
	}
	Check(t, w.Close())
	return out.Bytes()
}

func decode(data []byte) (*Builder, error) {
	t, err := Decode(bytes.NewReader(data))
	if t == nil {
		return nil, err
	}
	return &Builder{Tape: *t}, err
}

func TestMain(m *testing.M) { Main(m) }
