package tape

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

var jsonOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
		json.Deterministic(true), json.RejectUnknownMembers(true),
		json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, d *time.Duration) error {
			return enc.WriteValue(appendSeconds(enc.AvailableBuffer(), *d))
		})),
		json.WithUnmarshalers(json.UnmarshalFromFunc(readSeconds)),
	)
})

func appendSeconds(dst []byte, d time.Duration) []byte {
	whole, nanos := int64(d/time.Second), int64(d%time.Second)
	if d < 0 {
		dst, whole, nanos = append(dst, '-'), -whole, -nanos
	}
	dst = strconv.AppendInt(dst, whole, 10)
	if nanos == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+nanos, 10) // the leading 1 keeps the zeros, and becomes the point
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

var errNotSeconds = errors.New("a time must be a number of seconds, such as 0.25")

func readSeconds(dec *jsontext.Decoder, d *time.Duration) error {
	value, err := dec.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	seconds, err := strconv.ParseFloat(scan.View(value), 64)
	if err != nil || math.Abs(seconds) > float64(math.MaxInt64)/1e9 {
		return errNotSeconds
	}
	// Up to eleven days, a float64 is right to the nanosecond.
	if math.Abs(seconds) < 1e6 || bytes.ContainsAny(value, "eE") {
		*d = time.Duration(math.Round(seconds * 1e9))
		return nil
	}
	if *d, err = time.ParseDuration(string(value) + "s"); err != nil {
		return errNotSeconds
	}
	return nil
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // it only fails to say that it replaced invalid UTF-8
	return dst
}

// appendList appends the items between brackets, with commas.
func appendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}

// appendKey begins a member of the object that dst has left open.
func appendKey(dst []byte, name string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(appendString(dst, name), ':')
}

func appendHeader(dst []byte, header http.Header) []byte {
	if len(header) == 0 {
		return dst
	}
	names := slices.AppendSeq(make([]string, 0, 32), maps.Keys(header))
	slices.Sort(names)
	dst = append(appendKey(dst, "header"), '{')
	for _, name := range names {
		dst = appendKey(dst, name)
		if values := header[name]; len(values) == 1 {
			dst = appendString(dst, values[0])
		} else {
			dst = appendList(dst, values, appendString)
		}
	}
	return append(dst, '}')
}

// A storedHeader is an HTTP header in which a single value needs no list.
type storedHeader http.Header

func (h *storedHeader) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.Join(err, errors.New("headers must be an object"))
	}
	header := make(storedHeader)
	singles := make([]string, 0, 8) // one array for most of the values
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if dec.PeekKind() != '"' {
			var values []string
			if err := json.UnmarshalDecode(dec, &values); err != nil {
				return fmt.Errorf("header %s: %w", name, err)
			}
			header[name] = values
			continue
		}
		if token, err = dec.ReadToken(); err != nil {
			return err
		}
		singles = append(singles, token.String())
		header[name] = slices.Clip(singles[len(singles)-1:])
	}
	*h = header
	_, err := dec.ReadToken()
	return err
}
