package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/tape/inflate"
)

// What compressed bodies may expand to: each, and all that are read at once.
const (
	maxBody     = 128 << 20
	maxInflated = 1 << 30
)

var errTooLarge = errors.New("it expands beyond the limit")

// sniff names a compression that has magic bytes.
func sniff(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b\x08")):
		return "gzip"
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		return "zstd"
	case bytes.HasPrefix(data, []byte("\x78\x9c")), bytes.HasPrefix(data, []byte("\x78\xda")),
		bytes.HasPrefix(data, []byte("\x78\x01")):
		return "deflate"
	default:
		return ""
	}
}

// expand returns as much as it could decompress, also with an error.
func expand(encoding string, data []byte, limit int) ([]byte, error) {
	reader, _ := inflate.Reader(encoding, bytes.NewReader(data))
	plain, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(plain) > limit {
		return nil, errTooLarge
	}
	return plain, err
}

// compression says how the body is stored. Recorders often decompress it and
// keep the header, and some drop the header and keep the body.
func (m *message) compression() string {
	declared, kind := strings.ToLower(m.header.Get("Content-Encoding")), m.header.Get("Content-Type")
	isArchive := declared == "" && containsAny(kind, "zip", "zstd", "octet-stream")
	switch sniffed := sniff(m.body); {
	case sniffed != "" && !isArchive:
		return sniffed
	case declared == "br" && len(m.body) > 0:
		return declared
	default:
		return ""
	}
}

// unpack decompresses every body, and drops the headers that described its transfer.
func (r *recording) unpack() error {
	left := maxInflated
	for i := range r.exchanges {
		for _, m := range []*message{&r.exchanges[i].request, &r.exchanges[i].reply} {
			if encoding := m.compression(); encoding != "" {
				plain, err := expand(encoding, m.body, min(left, maxBody))
				switch {
				case errors.Is(err, errTooLarge):
					return fmt.Errorf("call %d: %w of %d MiB a body and %d MiB in all; remove that call",
						r.calls+i+1, err, maxBody>>20, maxInflated>>20)
				case err == nil:
					m.body = plain
				case !utf8.Valid(m.body): // or else the header was stale
					m.body, m.omitted = plain, true
				}
				left -= len(plain)
			}
			for name := range m.header {
				if isTransferHeader(name) {
					delete(m.header, name)
				}
			}
		}
	}
	return nil
}

func isTransferHeader(name string) bool {
	switch name {
	case "", "Host", "Connection", "Keep-Alive", "Content-Encoding", "Content-Length", "Transfer-Encoding":
		return true
	default:
		return name[0] == ':' // HTTP/2's pseudo-headers
	}
}
