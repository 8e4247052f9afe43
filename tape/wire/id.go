package wire

import "math/rand/v2"

// IDKind is what an id names.
type IDKind int

// The kinds of id.
const (
	AnswerID IDKind = iota
	CallID
)

// An idStyle is the prefix of a provider's ids, and how many characters follow it.
type idStyle struct {
	prefix string
	length int
}

// NewID makes an id in the provider's style, the same for the same seed. It is
// empty where the wire has no such id.
func (r *Request) NewID(kind IDKind, seed uint64) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	styled, ok := r.Codec.(interface{ idStyles() [2]idStyle })
	if !ok {
		return ""
	}
	style := styled.idStyles()[kind]
	var random rand.PCG
	random.Seed(seed, uint64(kind))
	id := append(make([]byte, 0, 64), style.prefix...)
	for range style.length {
		id = append(id, alphabet[random.Uint64()%uint64(len(alphabet))])
	}
	return string(id)
}

func (openAIChat) idStyles() [2]idStyle { return [2]idStyle{{"chatcmpl-", 29}, {"call_", 24}} }
func (responses) idStyles() [2]idStyle  { return [2]idStyle{{"resp_", 48}, {"call_", 24}} }
func (anthropic) idStyles() [2]idStyle  { return [2]idStyle{{"msg_01", 22}, {"toolu_01", 22}} }

// Gemini's calls get no id: it is optional, and many clients do not send it back.
func (gemini) idStyles() [2]idStyle { return [2]idStyle{AnswerID: {"", 22}} }

func (interactions) idStyles() [2]idStyle { return [2]idStyle{{"v1_", 64}, {"", 16}} }
func (bedrock) idStyles() [2]idStyle      { return [2]idStyle{{"msg_bdrk_01", 22}, {"tooluse_", 22}} }
