package conformance

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// A bareClient sends what an official client never would: a dead session, an unknown method.
type bareClient struct {
	*testing.T
	run    *mcpRun
	path   string
	header http.Header
	id     int
}

func (r *mcpRun) client(t *testing.T) *bareClient {
	return &bareClient{T: t, run: r, path: "/mcp", header: http.Header{"Accept": {"application/json, text/event-stream"}}}
}

// A bareReply has no status if the connection broke first.
type bareReply struct {
	status int
	lines  *bufio.Scanner
	lastID string
}

func (c *bareClient) send(method, body string) *bareReply {
	request, _ := http.NewRequestWithContext(c.Context(), method, c.run.origin.String()+c.path, strings.NewReader(body))
	request.Header = c.header
	response, err := c.run.link.RoundTrip(request)
	if err != nil {
		return &bareReply{lines: bufio.NewScanner(http.NoBody)}
	}
	c.Cleanup(func() { _ = response.Body.Close() })
	if session := response.Header.Get("Mcp-Session-Id"); session != "" {
		c.header.Set("Mcp-Session-Id", session)
	}
	return &bareReply{status: response.StatusCode, lines: bufio.NewScanner(response.Body)}
}

func (c *bareClient) request(method, params string) *bareReply {
	c.id++
	return c.send(http.MethodPost, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.id, method, cmp.Or(params, "{}")))
}

func (c *bareClient) call(tool, arguments string) *bareReply {
	return c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *bareClient) initialize() *bareClient {
	c.header.Del("Mcp-Session-Id")
	c.request("initialize", `{"protocolVersion":"2025-11-25"}`).all()
	c.request("tools/list", "").all()
	return c
}

func (c *bareClient) answer(action string) {
	c.send(http.MethodPost, `{"jsonrpc":"2.0","id":"question","result":{"action":"`+action+`"}}`).all()
}

// next returns the data of the next event that has any, or a plain body, or else "".
func (r *bareReply) next() string {
	for r.lines.Scan() {
		line := r.lines.Text()
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			r.lastID = id
		}
		if data, ok := strings.CutPrefix(line, "data: "); ok && data != "" || strings.HasPrefix(line, "{") {
			return data
		}
	}
	return ""
}

// all reads to the end, and returns the last message.
func (r *bareReply) all() (last gjson.Result) {
	for data := r.next(); data != ""; data = r.next() {
		last = gjson.Parse(data)
	}
	return last
}
