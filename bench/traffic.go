package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
)

const (
	modelPath = "/v1/chat/completions"
	toolPath  = "/orders"
	// secret travels with every call, so that there is something to redact.
	secret = "sk-bench-0123456789abcdef0123456789abcdef"
)

var corpus = sync.OnceValue(func() string {
	words := strings.Fields(`the a of to and for with order refund customer parcel arrived late damaged invoice
		please check status account payment card address warehouse shipped returned ticket support policy amount
		credit balance item size colour week`)
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < 1<<18 {
		text.WriteString(words[random.IntN(len(words))] + " ")
	}
	return text.String()
})

// prose is text of that size, which differs with n.
func prose(n, size int) string {
	const piece = 1 << 16
	if size > piece {
		var text strings.Builder
		for ; size > 0; size, n = size-piece, n+1 {
			text.WriteString(prose(n, min(size, piece)))
		}
		return text.String()
	}
	from := n * 7919 % (len(corpus()) - piece)
	return corpus()[from : from+size]
}

// requestBody is the n-th 1 KB call to a path. No two are alike.
func requestBody(path string, n int) []byte {
	if path == modelPath {
		return fmt.Appendf(nil, `{"model":"gpt-4o-mini","messages":[{"role":"user","content":"Ticket %d: %s"}]}`, n,
			prose(n, 950))
	}
	return fmt.Appendf(nil, `{"order":"A%d","amount":49.99,"note":"%s"}`, n, prose(n, 980))
}

func newRequest(base, path string, n int) *http.Request {
	request := must(http.NewRequest(http.MethodPost, base+path, bytes.NewReader(requestBody(path, n))))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+secret)
	return request
}

// answer gives a call its 1 KB reply.
func answer(w http.ResponseWriter, r *http.Request) {
	n := 0
	for _, digit := range must(io.ReadAll(r.Body))[:80] {
		if '0' <= digit && digit <= '9' {
			n = (n*10 + int(digit-'0')) % 1e9
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path != modelPath {
		fmt.Fprintf(w, `{"id":"ord_%d","status":"accepted","note":"%s"}`, n, prose(n+1, 970))
		return
	}
	fmt.Fprintf(w, `{"id":"chatcmpl-%d","object":"chat.completion","model":"gpt-4o-mini",`+
		`"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"%s"}}],`+
		`"usage":{"prompt_tokens":250,"completion_tokens":200}}`, n, prose(n+1, 800))
}

// makeCalls makes so many calls in turn, to the model and the tool alternately.
func makeCalls(client *http.Client, base string, count int) {
	for n := range count {
		drain(client.Do(newRequest(base, []string{toolPath, modelPath}[n%2], n)))
	}
}

// drain reads a reply, which must be a real one.
func drain(response *http.Response, err error) {
	check(err)
	defer response.Body.Close()
	if size := must(io.Copy(io.Discard, response.Body)); response.StatusCode != http.StatusOK || size < 900 {
		log.Panicf("got %s, with %d bytes", response.Status, size)
	}
}

func callerCommand(args []string) {
	makeCalls(http.DefaultClient, os.Getenv("SHOP_URL"), must(strconv.Atoi(args[0])))
}

// inMemory is a transport to a handler, with no socket.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, r)
	return recorder.Result(), nil
}
