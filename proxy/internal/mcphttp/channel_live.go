package mcphttp

import (
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// An awaited is a request whose response a real server has yet to put on its stream.
type awaited struct {
	id   string
	body *pipe
}

// fromServer takes more of the server's own stream. What belongs to a request becomes
// the reply to that, and the rest goes straight to the client.
func (c *Channel) fromServer(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stream := append(c.partial, data...)
	c.partial = nil
	for e := range mcp.Events(stream) {
		if !e.Ended {
			c.partial = e.Raw
			return
		}
		message, ok := e.Message()
		i := slices.IndexFunc(c.waiting, func(a *awaited) bool { return a.id == message.ID })
		switch {
		case message.IsResponse() && i >= 0:
			c.waiting[i].body.write(e.Raw, io.EOF)
			c.waiting = slices.Delete(c.waiting, i, i+1)
		case ok && !message.IsResponse() && len(c.waiting) > 0:
			c.waiting[0].body.write(e.Raw, nil)
		default:
			c.toClient.write(e.Raw, nil)
		}
	}
}

// Transport carries one message to the real server, and presents the response as Streamable HTTP would.
func (c *Channel) Transport(inner http.RoundTripper, body []byte) http.RoundTripper {
	if message, _ := mcp.Decode(body); message.IsRequest() {
		return &request{c, inner, message.ID}
	}
	return inner
}

type request struct {
	*Channel
	inner http.RoundTripper
	id    string
}

func (r *request) RoundTrip(post *http.Request) (*http.Response, error) {
	a := &awaited{r.id, newPipe()}
	r.mu.Lock()
	r.waiting = append(r.waiting, a) // first, since the response may overtake the 202
	r.mu.Unlock()
	forget := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.waiting = slices.DeleteFunc(r.waiting, func(other *awaited) bool { return other == a })
		a.body.write(nil, context.Canceled)
	}
	response, err := r.inner.RoundTrip(post)
	if err != nil || response.StatusCode/100 != 2 {
		forget()
		return response, err
	}
	_ = response.Body.Close() // it only says "Accepted"
	context.AfterFunc(post.Context(), forget)
	header := http.Header{"Content-Type": {mcp.EventStream}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: a.body, ContentLength: -1}, nil
}
