package tape_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"testing"

	. "github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func BenchmarkWriteCall(b *testing.B) {
	w, err := NewWriter(io.Discard, &Header{})
	Check(b, err)
	events := UsualCall().Events
	for n := 1; b.Loop(); n += 2 {
		events[0].N, events[1].N, events[1].Call = n, n+1, n
		Check(b, errors.Join(w.Append(&events[0]), w.Append(&events[1])))
	}
}

func BenchmarkRead(b *testing.B) {
	tape := new(Builder)
	for i := range 1000 {
		task := fmt.Sprint(i % 200)
		tape.Call(task, Request("POST "+ChatURL, Conversation("Be brief.", task, 1+i/200), "Accept", "*/*"),
			Reply(200, ChatAnswer))
		tape.Call(task, Post(Conversation("", task, 2)), Reply(201, `{"id":"re_1"}`))
		tape.Add(event.Event{
			Kind: event.KindUpstream, Call: len(tape.Events) - 1, Outcome: &event.Outcome{Effect: event.Applied},
		})
	}
	data := encode(b, tape)
	b.Run("tape", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r, err := NewReader(bytes.NewReader(data), "")
			for err == nil {
				_, err = r.Next()
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
				var line any
				Check(b, decoder.Decode(&line))
			}
		}
	})
}
