package process

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxMessage bounds what is kept of a request or an answer.
const maxMessage = 16 << 20

// An exchanged is what came back for a request.
type exchanged struct {
	*event.Message
	status int // 0 if no answer began
	// open means that nothing but the end of its connection ended the answer.
	open bool
}

// exchange sends a request over a connection, and reads its answer to the end.
func (s *Server) exchange(ctx context.Context, conn net.Conn, request *http.Request) exchanged {
	response, err := s.base.callers.send(conn, request.WithContext(ctx))
	if err != nil {
		return exchanged{Message: &event.Message{Cut: true}}
	}
	defer response.Body.Close()
	var body keptBody
	_, err = io.Copy(&body, response.Body)
	m := &event.Message{Header: keptHeader(response.Header), Cut: err != nil}
	m.SetBody(body.data)
	return exchanged{m, response.StatusCode, response.ContentLength < 0 && len(response.TransferEncoding) == 0}
}

// diedWith reports whether the start's end has cut an answer off. An open one looks whole even then.
func (i *instance) diedWith(ctx context.Context, x exchanged) bool {
	if x.Cut {
		return i.hasDied(ctx)
	}
	ending := i.Context.Err() != nil || i.draining.Load()
	return x.open && ending && !gjson.Valid(x.Text) && i.hasDied(ctx) && !i.drained.Load()
}

func newRequest(m *event.Message, port int) (*http.Request, error) {
	request, err := http.NewRequest(m.Method, "http://localhost:"+strconv.Itoa(port)+m.Path, bytes.NewReader(m.Body()))
	if err != nil {
		return nil, err
	}
	for name, values := range m.Header {
		request.Header[name] = values
	}
	request.Host = cmp.Or(m.Header.Get("Host"), request.Host)
	return request, nil
}

// Send makes a request, and returns the answer as a claim: nil if the process died first.
func (s *Server) Send(ctx context.Context, r Request) *event.Claim {
	request, err := newRequest(r.message(), servicePort)
	if err != nil {
		return s.refuse(err)
	}
	_, conn, err := s.connect(ctx)
	if err != nil {
		return nil
	}
	x := s.exchange(ctx, conn, request)
	if x.Cut {
		return nil
	}
	return &event.Claim{State: answers.Read(x.status, new(event.Message)).State, Status: x.status}
}

// refuse doubts a request that cannot be made.
func (s *Server) refuse(err error) *event.Claim {
	s.base.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
		Code:   event.CodeBadTaskRequest,
		Reason: "the request that starts a task is wrong: " + err.Error(),
		Voids:  true,
	}})
	return &event.Claim{State: event.ClaimFailed}
}

// A keptBody holds the beginning of what is written to it.
type keptBody struct{ data []byte }

func (b *keptBody) Write(data []byte) (int, error) {
	b.data = append(b.data, data[:min(len(data), maxMessage-len(b.data))]...)
	return len(data), nil
}

// keptHeader leaves out what belongs to one connection or moment.
func keptHeader(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range strings.Fields("Connection Keep-Alive Proxy-Connection Transfer-Encoding Content-Length " +
		"Accept-Encoding Expect Date Etag If-None-Match If-Modified-Since") {
		header.Del(name)
	}
	return header
}
