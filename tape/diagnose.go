package tape

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// checkStart skips a byte order mark, and says what a file is if it is not a tape.
func (r *Reader) checkStart() error {
	peeked, err := r.in.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return r.errorf("%w", err)
	}
	start, marked := strings.CutPrefix(string(peeked), scan.ByteOrderMark)
	if marked {
		_, _ = r.in.Discard(len(scan.ByteOrderMark)) // these bytes are in the buffer
	}
	start = strings.TrimLeft(start, " \t\r\n")
	first, _, _ := strings.Cut(start, "\n")
	switch {
	case start == "":
		return r.errorf("the file is empty; make a tape with mishap record or mishap import")
	case strings.Contains(first, "}\r{") && strings.Contains(first, formatName):
		return r.errorf("its lines end in a bare carriage return; save it with LF or CRLF")
	case strings.HasPrefix(magic, start) || gjson.Get(first, "format").Str == formatName:
		return nil
	case strings.Contains(start, `"`+formatName+`"`):
		return r.errorf("the header does not stand on the first line; " +
			"restore the tape, and keep formatters and merge conflicts out of it")
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		return r.errorf("the file is UTF-16; save it as UTF-8")
	case strings.HasPrefix(start, "\x1f\x8b"):
		return r.errorf("the file is compressed; gunzip it first")
	case strings.HasPrefix(start, "version https://git-lfs"):
		return r.errorf("the file is a Git LFS pointer; run git lfs pull")
	case strings.HasPrefix(start, `{"n":`):
		return r.errorf("the tape lacks its header line; restore it or make it again")
	default:
		return r.errorf("this is not a tape; if it is a cassette, a HAR file or a trace, " +
			"use mishap import to make one of it")
	}
}

// explainJSON words a decoding error for someone who has the JSON before them, not the Go types.
func explainJSON(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		field := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
		switch {
		case errors.Is(err, json.ErrUnknownName):
			return fmt.Errorf("the field %q is unknown", field)
		case errors.Is(err, errNotSeconds):
			return fmt.Errorf("in %q, %w", field, errNotSeconds)
		case field == "":
			return errors.New("it is not a JSON object")
		default:
			return fmt.Errorf("the field %q holds the wrong kind of value", field)
		}
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the JSON breaks at column %d: %w", syntactic.ByteOffset+1, syntactic.Err)
	}
	return err
}
