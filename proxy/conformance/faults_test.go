package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// faultRows has a reply as each fault leaves it, unless that has been served
// already, or the fault means to break the connection or the body.
func (f form) faultRows(t *testing.T, name string, response wire.Response, served map[string]bool) (rows []row) {
	request := &event.Request{
		Peer: event.Model, Wire: f.encoder.Name(), Stream: f.request.Stream,
		Method: http.MethodPost, URL: f.sample.url, Body: []byte(f.sample.body),
	}
	served[fingerprint(response)] = true
	for label, faulted := range underFaults(&upstream.Call{Request: request, Model: f.request}, response) {
		if served[fingerprint(faulted)] {
			continue
		}
		served[fingerprint(faulted)] = true
		if faulted.Status >= 400 {
			rows = append(rows, f.row(label, faulted, f.fails(faulted, "")))
		} else {
			rows = append(rows, f.row(name+"/"+label, faulted, f.reads(f.decode(t, faulted), nil)))
		}
	}
	return rows
}

func fingerprint(response wire.Response) string {
	return fmt.Sprint(response.Status, response.Header, string(bodyOf(response)))
}

// underFaults yields each reply that a fault makes of the upstream's, and that should still be valid.
func underFaults(call *upstream.Call, response wire.Response) func(func(string, wire.Response) bool) {
	return func(yield func(string, wire.Response) bool) {
		for _, kind := range fault.All() {
			if kind.Outside() || !slices.ContainsFunc(kind.On, fault.Place{Request: call.Request}.Plays) {
				continue
			}
			for _, params := range variants(kind) {
				if kind.Fits != nil && !kind.Fits(call.Request, params) {
					continue
				}
				hit := &fault.Hit{Host: host{response: response}, Params: params, Call: call, Memo: new(fault.Memo)}
				reply := kind.Apply(hit)
				if kind.Span == fault.Sticky { // its first firing only takes note of the answer
					hit.Memo.Firings++
					reply = kind.Apply(hit)
				}
				if reply == nil || !reply.IsWhole() || reply.Failed || reply.Header.Get("Content-Type") == "text/html" {
					continue
				}
				faulted := wire.Response{Status: reply.Status, Header: reply.Header}
				for _, chunk := range reply.Chunks {
					faulted.Chunks = append(faulted.Chunks, chunk.Data)
				}
				if !yield(strings.TrimSpace(kind.Name+" "+params.How), faulted) {
					return
				}
			}
		}
	}
}

func variants(kind *fault.Fault) []fault.Params {
	all := slices.Repeat([]fault.Params{kind.Defaults}, max(len(kind.Hows), 1))
	for i, how := range kind.Hows {
		all[i].How = how
	}
	return all
}

// host stands for the proxy, in front of an upstream that has one reply.
type host struct {
	fault.Host
	response wire.Response
}

func (host) Fire(string)                               {}
func (host) Hold(time.Duration)                        {}
func (host) Yield(time.Duration)                       {}
func (host) Outwait(func(*event.Request) bool)         {}
func (host) KeepAlive(time.Duration, func(int) []byte) {}
func (host) Now() time.Time                            { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) }

func (h host) Forward() *event.Reply {
	reply := upstream.ReplyOf(h.response)
	reply.Header = reply.Header.Clone()
	return &reply
}
