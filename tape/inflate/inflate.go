// Package inflate undoes the content encodings of HTTP.
package inflate

import (
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// maxWindow bounds the memory that a zstd frame can demand.
const maxWindow = 64 << 20

// Reader decodes a body as it is read, and reports false for an encoding that
// it does not know. The caller bounds how much it reads.
func Reader(encoding string, body io.Reader) (io.Reader, bool) {
	var open func() (io.Reader, error)
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "gzip", "x-gzip":
		open = func() (io.Reader, error) { return gzip.NewReader(body) }
	case "deflate":
		open = func() (io.Reader, error) { return zlib.NewReader(body) }
	case "br":
		return brotli.NewReader(body), true
	case "zstd":
		open = func() (io.Reader, error) {
			return zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		}
	default:
		return nil, false
	}
	return &lazy{open: open}, true
}

// lazy waits for the first Read, because opening blocks on the stream's first bytes.
type lazy struct {
	open   func() (io.Reader, error)
	reader io.Reader
	err    error
}

func (l *lazy) Read(into []byte) (int, error) {
	if l.open != nil {
		l.reader, l.err = l.open()
		l.open = nil
	}
	if l.err != nil {
		return 0, l.err
	}
	return l.reader.Read(into)
}
