package conformance

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/wire"
)

// An SDK would accept a reply that had lost a member which is optional, such as a namespace.
func TestOpenAIAnswersComeBackMemberForMember(t *testing.T) {
	added := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "refusal" })
	for a, content := range map[*api]string{responses: "output", chat: "choices.0.message"} {
		plain, _ := wire.Recognize(a.plain.url, []byte(a.plain.body))
		streamed, _ := wire.Recognize(a.streams.url, []byte(a.streams.body))
		for name, body := range recorded(t, plain.Codec.Name()) {
			answer, _ := plain.Codec.DecodeAnswer(body)
			events := encode(t, streamed, answer).Chunks
			// Without its last event, a stream has to say it all in pieces.
			again, _ := plain.Codec.DecodeAnswer(bodyOf(wire.Response{Chunks: events[:len(events)-1]}))
			again.Finish = answer.Finish
			want, got := gjson.GetBytes(body, content), gjson.GetBytes(bodyOf(encode(t, plain, again)), content)
			if diff := cmp.Diff(want.Value(), got.Value(), added); diff != "" || !want.Exists() {
				t.Errorf("%s %s (-recorded +made)\n%s", a.mode, name, diff)
			}
		}
	}
}
