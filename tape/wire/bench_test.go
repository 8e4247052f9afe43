package wire_test

import (
	"testing"

	"github.com/mishap-dev/mishap/tape/wire"
)

func BenchmarkRecognize(b *testing.B) {
	for _, c := range append(conversations[:len(conversations):len(conversations)], struct{ wire, url, body string }{"tool", "/refunds", `{"order":"A100","amount":49.99}`}) {
		b.Run(c.wire, func(b *testing.B) {
			body := []byte(c.body)
			b.ReportAllocs()
			for b.Loop() {
				if request, ok := wire.Recognize(c.url, body); ok {
					request.History()
				}
			}
		})
	}
}

func BenchmarkAnswer(b *testing.B) {
	for _, f := range forms {
		request := recognize(b, f.url, f.body)
		answer := withIDs(request, refunds, 1)
		body := bodyOf(encode(b, request, answer))
		b.Run("encode/"+f.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				encode(b, request, answer)
			}
		})
		b.Run("decode/"+f.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				request.Codec.DecodeAnswer(body)
			}
		})
	}
}
