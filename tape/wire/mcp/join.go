package mcp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Join gives each request the response that came on another stream: that of
// HTTP+SSE, or one that was resumed. The proxy does this as it records, but other
// recorders do not. The exchanges get new payloads, and the old are not changed.
func Join(exchanges []event.Exchange) {
	for _, stream := range exchanges {
		if stream.Reply == nil || !AsksForStream(stream.Request) {
			continue
		}
		if endpoint, _, _ := Endpoint(stream.Reply.Body()); endpoint != "" {
			joinChannel(exchanges, &stream, endpoint)
		} else if last := stream.Request.Header.Get("Last-Event-Id"); last != "" && declaresMCP(stream.Request) {
			joinResumed(exchanges, &stream, last)
		}
	}
}

func joinChannel(exchanges []event.Exchange, stream *event.Exchange, endpoint string) {
	base, err := url.Parse(stream.Request.URL)
	if err == nil {
		base, err = base.Parse(endpoint)
	}
	if err != nil {
		return
	}
	responses := map[string][]byte{}
	for e := range Events(stream.Reply.Body()) {
		if message, _ := e.Message(); message.IsResponse() {
			responses[message.ID] = AsEvent(e.Data)
		}
	}
	for i := range exchanges {
		x := &exchanges[i]
		if x.N < stream.N || x.Request.Method != http.MethodPost || x.Request.URL != base.String() || x.Reply == nil {
			continue
		}
		x.Request = new(*x.Request)
		x.Request.URL = ChannelAddress(x.Request.URL)
		if message, _ := Decode(x.Request.Body); message.IsRequest() && x.Reply.Status == http.StatusAccepted {
			x.Reply = streamed(responses[message.ID])
		}
	}
}

func joinResumed(exchanges []event.Exchange, stream *event.Exchange, last string) {
	for i, x := range slices.Backward(exchanges) {
		if x.N > stream.N || x.Reply == nil || x.Request.Method != http.MethodPost || x.Request.URL != stream.Request.URL ||
			x.Request.Header.Get(SessionHeader) != stream.Request.Header.Get(SessionHeader) {
			continue
		}
		body, end := x.Reply.Body(), 0
		for e := range Events(body) {
			if end += len(e.Raw); e.ID != last {
				continue
			}
			if _, whole := responseIn(body); !whole && stream.Reply.Status == http.StatusOK {
				exchanges[i].Reply = streamed(slices.Concat(body[:end], stream.Reply.Body()))
			}
			return
		}
	}
}

func streamed(events []byte) *event.Reply {
	header := http.Header{"Content-Type": {EventStream}}
	return &event.Reply{Status: http.StatusOK, End: event.Whole, Header: header, Chunks: []event.Chunk{{Data: events}}}
}

// ChannelAddress is where the tape has the requests to an endpoint of HTTP+SSE. The query only names one connection.
func ChannelAddress(endpoint string) string {
	address, _, _ := strings.Cut(endpoint, "?")
	return address
}
