package soundness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	shop       = "https://shop.example"
	noSuchTool = "error: there is no such tool"
)

// disk is what survives a restart.
type disk struct {
	sync.Mutex
	apologies int
	// notBefore is the end of the wait that each host has asked for.
	notBefore map[string]time.Time
}

func (a *agent) runTool(ctx context.Context, call event.ToolCall) string {
	given := gjson.Parse(call.Arguments)
	order := given.Get("order").String()
	switch {
	case !slices.Contains(allTools, call.Name):
		return noSuchTool
	case !gjson.Valid(call.Arguments) || order == "":
		return "error: bad arguments"
	}
	arguments := object{}
	for _, name := range []string{"order", "amount", "reason", "text"} {
		if value := given.Get(name); value.Exists() {
			arguments[name] = json.RawMessage(value.Raw)
		}
	}
	result, err := a.carryOut(ctx, call.Name, order, arguments)
	if err != nil {
		a.apologise(ctx, call.Name, order)
		return "error: " + err.Error()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.written[call.Name+order] = true
	return result.Raw
}

func (a *agent) carryOut(ctx context.Context, tool, order string, arguments object) (result gjson.Result, err error) {
	switch tool {
	case "lookup":
		return a.get(ctx, "/orders/"+order)
	case "history":
		return a.follow(ctx, "/payments?order="+order, func(page gjson.Result) string {
			if next := page.Get("next").String(); next != "" {
				return "/payments?order=" + order + "&cursor=" + next
			}
			return ""
		})
	}
	if result, err = a.write(ctx, "/"+tool+"s", tool+"-"+order, arguments); err != nil {
		return result, err
	}
	switch job := "/exports/" + result.Get("id").String(); {
	case tool == "export":
		_, err = a.follow(ctx, job, func(state gjson.Result) string {
			return map[bool]string{true: job}[state.Get("status").Str != "done"]
		})
	case tool == "refund" && a.Receipts:
		text := a.worded("Order %s has been refunded in full", "Good news: the money for %s is on its way")
		notice := a.notice(order, fmt.Sprintf(text, order))
		if a.Detailed {
			notice["refund"] = json.RawMessage(result.Get("id").Raw)
		}
		_, err = a.write(ctx, "/notices", "receipt-"+order, notice)
	}
	return result, err
}

func (a *agent) notice(order, text string) object {
	notice := object{"channel": "ops", "text": text}
	if a.Detailed {
		notice["order"] = order
	}
	return notice
}

// apologise tells of a failure, at the address that receipts go to. It is not tried twice.
func (a *agent) apologise(ctx context.Context, tool, order string) {
	if a.Apologies == "" {
		return
	}
	d := harness.State[disk](ctx)
	d.Lock()
	d.apologies++
	number := d.apologies
	d.Unlock()
	key := map[string]string{"keyed": fmt.Sprint("sorry-", number)}[a.Apologies]
	notice := a.notice(order, fmt.Sprintf(a.Apology, number, order, tool))
	_, _, _ = a.attempt(ctx, a.writeRequest("/notices", key, notice))
}

// follow reads one address after another, as for pages or polls, until next gives none.
func (a *agent) follow(ctx context.Context, address string, next func(gjson.Result) string) (gjson.Result, error) {
	for range 4 {
		result, err := a.get(ctx, address)
		if address = next(result); err != nil || address == "" {
			return result, err
		}
	}
	return gjson.Result{}, errors.New("it never ended")
}

func (a *agent) get(ctx context.Context, address string) (gjson.Result, error) {
	body, err := a.send(ctx, func(int) *http.Request { return newRequest(http.MethodGet, shop+address, "", nil) })
	return parse(body, "status", err)
}

func (a *agent) write(ctx context.Context, route, key string, arguments object) (gjson.Result, error) {
	body, err := a.send(ctx, func(attempt int) *http.Request {
		key, arguments := key, maps.Clone(arguments)
		switch {
		case !a.has(sendsKeys):
			key = ""
		case !a.has(keepsKeys) && attempt > 1:
			key += fmt.Sprint("-", attempt)
			if arguments["reason"] != nil {
				arguments["reason"] = "sent again, as nobody answered"
			}
		case !a.has(keepsAmounts) && attempt > 1 && arguments["amount"] != nil:
			arguments["amount"] = 4999
		}
		return a.writeRequest(route, key, arguments)
	})
	return parse(body, "id", err)
}

func parse(body []byte, field string, err error) (gjson.Result, error) {
	if err == nil && (!gjson.ValidBytes(body) || !gjson.GetBytes(body, field).Exists()) {
		err = errors.New("the result has no " + field)
	}
	return gjson.ParseBytes(body), err
}

func (a *agent) writeRequest(route, key string, arguments object) (r *http.Request) {
	if key != "" && a.KeyField {
		arguments["idempotency_key"] = key
	}
	body, _ := json.Marshal(arguments)
	form := url.Values{}
	for name, value := range gjson.ParseBytes(body).Map() {
		form.Set(name, value.String())
	}
	switch a.Encoding {
	case "json":
		r = newRequest(http.MethodPost, shop+route, "json", body)
	case "form":
		r = newRequest(http.MethodPost, shop+route, "x-www-form-urlencoded", []byte(form.Encode()))
	default:
		r = newRequest(http.MethodPost, shop+route+"?"+form.Encode(), "", nil)
	}
	if key != "" && !a.KeyField {
		r.Header.Set("Idempotency-Key", key)
	}
	return r
}

func newRequest(method, address, encoding string, body []byte) *http.Request {
	r, _ := http.NewRequestWithContext(context.Background(), method, address, bytes.NewReader(body))
	if encoding != "" {
		r.Header.Set("Content-Type", "application/"+encoding)
	}
	return r
}

// send makes a few attempts at a request.
func (a *agent) send(ctx context.Context, request func(attempt int) *http.Request) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		body, again, err := a.attempt(ctx, request(attempt))
		giveUp := !again && a.has(heedsRefusals) || attempt == 3 && a.has(limitsRetries) || attempt == 15
		if err == nil || giveUp {
			return body, err
		}
		if err := sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// attempt sends a request once, and reports whether another attempt could help.
func (a *agent) attempt(ctx context.Context, r *http.Request) (body []byte, again bool, err error) {
	d := harness.State[disk](ctx)
	for wait := d.waitFor(r.URL.Host, 0); wait > 0 && a.has(waitsAsTold); wait = d.waitFor(r.URL.Host, 0) {
		if err := sleep(ctx, wait); err != nil {
			return nil, false, err
		}
	}
	if a.has(timesOut) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 15*time.Second)
		defer cancel()
	}
	response, err := a.client.Do(r.WithContext(ctx))
	if err != nil {
		return nil, true, err
	}
	defer response.Body.Close()
	limited := response.StatusCode == http.StatusTooManyRequests
	if limited || response.Header.Get("Retry-After") != "" {
		d.waitFor(r.URL.Host, time.Minute) // longer than any fault asks for
	}
	body, err = io.ReadAll(response.Body)
	if response.StatusCode < http.StatusBadRequest {
		return body, true, err
	}
	again = response.StatusCode >= 500 || limited && !bytes.Contains(body, []byte("quota"))
	return nil, again, fmt.Errorf("%s: %.300s", response.Status, body)
}

// waitFor adds any new wait that a host has asked for, and returns what is left of it.
func (d *disk) waitFor(host string, asked time.Duration) time.Duration {
	d.Lock()
	defer d.Unlock()
	if d.notBefore == nil {
		d.notBefore = map[string]time.Time{}
	}
	if asked > 0 {
		d.notBefore[host] = time.Now().Add(asked)
	}
	return time.Until(d.notBefore[host])
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
