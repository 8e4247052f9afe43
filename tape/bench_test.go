package tape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

// usualCall is a clean model call of about 1 KB, with a key in its header.
func usualCall() *Tape {
	answer := reply(200, chatAnswer)
	answer.Header = headers("Content-Type", "application/json", "Date", "Sat, 02 Jan 2027 09:07:45 GMT")
	return new(Tape).call("", request("POST "+chatURL, conversation("Be brief.", "a", 2),
		"Authorization", "Bearer "+canary, "Content-Type", "application/json", "User-Agent", "OpenAI/JS 6.49.0"), answer)
}

func BenchmarkDescribeTool(b *testing.B) {
	d, call := NewDescriber(Rules{}), &Call{Request: post(conversation("", "", 2))}
	for b.Loop() {
		d.Request(call)
	}
}

func BenchmarkRedactCall(b *testing.B) {
	r, err := NewRedactor(Rules{}, []string{"OPENAI_API_KEY=" + canary})
	check(b, err)
	events := usualCall().Events
	for b.Loop() {
		for _, e := range events {
			r.Event(&e)
		}
	}
}

func BenchmarkWriteCall(b *testing.B) {
	w, err := NewWriter(io.Discard, &Header{})
	check(b, err)
	events := usualCall().Events
	for n := 1; b.Loop(); n += 2 {
		events[0].N, events[1].N, events[1].Call = n, n+1, n
		check(b, errors.Join(w.Append(&events[0]), w.Append(&events[1])))
	}
}

func BenchmarkCanonical(b *testing.B) {
	m, q := matcher(b, Ignore{}), usualCall().Events[0].Request
	for b.Loop() {
		m.Canonical(q)
	}
}

func BenchmarkRead(b *testing.B) {
	tape := new(Tape)
	for i := range 1000 {
		task := fmt.Sprint(i % 200)
		tape.call(task, request("POST "+chatURL, conversation("Be brief.", task, 1+i/200), "Accept", "*/*"), reply(200, chatAnswer))
		tape.call(task, post(conversation("", task, 2)), reply(201, `{"id":"re_1"}`))
		tape.add(event.Event{Kind: event.KindUpstream, Call: len(tape.Events) - 1, Outcome: &event.Outcome{Effect: event.Applied}})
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
				check(b, decoder.Decode(&line))
			}
		}
	})
}
