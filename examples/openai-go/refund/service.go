package refund

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

const (
	// net/http itself repeats a keyed request once if a reused connection breaks,
	// so a service may see twice as many.
	attempts = 3
	backoff  = 200 * time.Millisecond
	// timeout covers a whole reply. It suits the local services; a real model needs longer.
	timeout = 4 * time.Second
)

// errRefused marks a failure that another attempt cannot mend.
var errRefused = errors.New("refused")

var waitInBody = regexp.MustCompile(`again in ([\d.]+) ?(m?s)`)

// A service retries requests that are safe to repeat, patiently and within bounds.
type service struct {
	client    *http.Client
	notBefore time.Time
	// A request that was given up gets no fresh attempts if the model issues it again.
	abandoned map[string]error
}

func newService(client *http.Client) *service {
	return &service{client: client, abandoned: map[string]error{}}
}

// Do returns a whole successful reply, or an error.
func (s *service) Do(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	identity := request.URL.String() + " " + string(body)
	for n := 1; s.abandoned[identity] == nil; n++ {
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(time.Until(s.notBefore)):
		}
		response, err := s.attempt(request, body)
		switch {
		case err == nil:
			return response, nil
		case errors.Is(err, errRefused) || n == attempts:
			s.abandoned[identity] = err
		default:
			s.holdOff(backoff<<(n-1) + rand.N(backoff))
		}
	}
	return nil, s.abandoned[identity]
}

func (s *service) attempt(request *http.Request, body []byte) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), timeout)
	defer cancel()
	request = request.Clone(ctx)
	if body != nil {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)

	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		whole := *response
		whole.Body = io.NopCloser(bytes.NewReader(reply))
		return &whole, err
	}
	s.holdOff(demandedWait(response.Header.Get("Retry-After"), reply))
	// A 409 may say that an earlier attempt with the same key is still in flight.
	if status >= http.StatusInternalServerError || status == http.StatusConflict ||
		status == http.StatusTooManyRequests && !bytes.Contains(reply, []byte("insufficient_quota")) {
		return nil, fmt.Errorf("the service answered %d", status)
	}
	return nil, fmt.Errorf("%w with %d", errRefused, status)
}

func (s *service) holdOff(wait time.Duration) {
	if until := time.Now().Add(wait); until.After(s.notBefore) {
		s.notBefore = until
	}
}

func demandedWait(header string, body []byte) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	if match := waitInBody.FindSubmatch(body); match != nil {
		wait, _ := time.ParseDuration(string(match[1]) + string(match[2]))
		return wait
	}
	return 0
}
