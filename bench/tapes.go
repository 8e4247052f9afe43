package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"

	"gopkg.in/dnaeon/go-vcr.v4/pkg/cassette"
	"gopkg.in/dnaeon/go-vcr.v4/pkg/recorder"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// nowhere is the service on tapes that were made in memory.
const nowhere = "http://shop.test"

// recordCassette has go-vcr write name.yaml.
func recordCassette(name string, upstream http.HandlerFunc, calls func(*http.Client)) {
	vcr := must(recorder.New(name, recorder.WithMode(recorder.ModeRecordOnly),
		recorder.WithRealTransport(inMemory(upstream))))
	calls(vcr.GetDefaultClient())
	check(vcr.Stop())
}

func cassetteOf(count int) (name string) {
	recordCassette("calls", answer, func(client *http.Client) { makeCalls(client, nowhere, count) })
	return "calls"
}

// tapeOf records so many calls through mishap's proxy.
func tapeOf(path string, count int) string {
	writer := must(tape.Create(path, &tape.Header{
		Source: tape.Recorded, Services: []tape.Service{{Variable: "SHOP_URL", URL: nowhere}},
	}))
	writer.Buffer()
	p := proxy.New(proxy.Options{Redactor: must(redact.New(tape.Rules{}, nil))})
	p.Log.Observe(func(e *event.Event) { check(writer.Append(e)) })
	link := httpproxy.Link{Link: p.Connect(1, runner.MainTask, nil), Live: httpproxy.Always(inMemory(answer))}
	makeCalls(&http.Client{Transport: link}, nowhere, count)
	p.Log.Append(event.Event{Kind: event.KindClose})
	check(writer.Close())
	return path
}

func replaying() {
	const few, many = 1000, 10000
	name := cassetteOf(few)
	vcr := func() float64 {
		return timed(func() {
			vcr := must(recorder.New(name, recorder.WithMode(recorder.ModeReplayOnly), recorder.WithSkipRequestLatency(true)))
			makeCalls(vcr.GetDefaultClient(), nowhere, few)
		})
	}
	served := func(count int) func() float64 {
		path := tapeOf(fmt.Sprint(count, ".tape"), count)
		return func() float64 {
			return timed(func() {
				proxy := startProxy("--tape", path)
				defer proxy.stop()
				makeCalls(http.DefaultClient, proxy.URL, count)
			})
		}
	}
	replayed := func(count int) func() float64 {
		return func() float64 {
			return run(mishap, "replay", fmt.Sprint(count, ".tape"), "--", self, "--caller", strconv.Itoa(count)).wall
		}
	}
	seconds := interleave(3, vcr, served(few), served(many), replayed(few), replayed(many))
	for i, verb := range []string{"`proxy --tape`", "`replay`"} {
		peer, short, long := seconds[0], seconds[1+2*i], seconds[2+2*i]
		printGoal(verb+", 1,000 calls", duration(short), "go-vcr, "+duration(peer), peer/short, "≥ 10", peer/short >= 10)
		printGoal(verb+", 10,000 calls", duration(long), "its 1,000, "+duration(short), long/short,
			"≤ 10, give or take 1", long/short <= 11)
	}
}

func importing() {
	name := cassetteOf(1000)
	seconds := interleave(9,
		func() float64 { return run(mishap, "import", name+".yaml", "-o", "imported.tape").wall },
		func() float64 { return timed(func() { must(cassette.Load(name)) }) })
	ratio := seconds[0] / seconds[1]
	printGoal("`import`, 1,000 calls", duration(seconds[0]), "go-vcr's load, "+duration(seconds[1]), ratio,
		"≤ 2", ratio <= 2)
}

func checking() {
	const calls = 320_000 // a gigabyte
	path := tapeOf("large.tape", calls)
	ours, peer := checked(path), timed(func() { readLines(path) })
	work, ratio := "`check`, a tape of "+megabytes(must(os.Stat(path)).Size()), ours.wall/peer
	printGoal(work, duration(ours.wall), "encoding/json, "+duration(peer), ratio, "< 1", ratio < 1)
	printGoal("Its memory", megabytes(ours.memory), "", 0, "< 200 MB", ours.memory < 200e6)
}

// readLines decodes each line of a tape, and leaves requests and replies as they are.
func readLines(path string) {
	file := must(os.Open(path))
	defer file.Close()
	for lines := json.NewDecoder(bufio.NewReaderSize(file, 1<<20)); lines.More(); {
		var line struct {
			N                       int
			Kind                    string
			Request, Outcome, Reply json.RawMessage
		}
		check(lines.Decode(&line))
	}
}
