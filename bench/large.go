package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports/result"
	"github.com/mishap-dev/mishap/scenarios"
)

// A timing is what one verb took on one input.
type timing struct {
	verb string
	cost
}

// printGrowth measures the verbs on an input, and on one that is ten times as large.
func printGrowth[T any](input string, small, big T, verbs func(T) []timing) {
	in := func(folder string, size T) []timing {
		check(os.Mkdir(folder, 0o750))
		check(os.Chdir(folder))
		defer func() { check(os.Chdir("..")) }()
		return verbs(size)
	}
	before := in("small", small)
	for i, t := range in("large", big) {
		printLine(input, t.verb, duration(before[i].cpu), duration(t.cpu), fmt.Sprintf("%.1f", t.cpu/before[i].cpu),
			duration(t.wall), megabytes(t.memory))
		input = ""
	}
}

// growing measures every verb on a conversation of two sizes.
func growing(input string, small, big shape) func() {
	return func() { printGrowth(input, small, big, everyVerb) }
}

// played are a lost reply to a write, and a kill after one.
var played = []string{"S012", "S065"}

func everyVerb(s shape) []timing {
	spec := string(must(json.Marshal(s)))
	upstream := startServer(self, "--conversation", spec)
	defer upstream.stop()
	check(os.Setenv("OPENAI_BASE_URL", upstream.URL+"/v1"))
	check(os.Setenv("SHOP_URL", upstream.URL))
	run(self, "--cassette", spec)
	agent := []string{"--", self, "--agent", spec}
	return []timing{
		{"`record`", run(append([]string{mishap, "record", "-o", "agent.tape", "--via", "SHOP_URL"}, agent...)...)},
		{"`replay`", run(append([]string{mishap, "replay", "agent.tape"}, agent...)...)},
		{"`run`", judged(append([]string{mishap, "run"}, played...)...)},
		{"`check`", checked("agent.tape")},
		{"`show`", run(mishap, "show", "agent.tape")},
		{"`diff`", run(mishap, "diff", "agent.tape", filepath.Join("mishap-out", played[0]+".tape"))},
		{"`import`", run(mishap, "import", "agent.yaml", "-o", "imported.tape")},
		{"Go `Record`", run(self, "--go-record", spec)},
		{"Go `Run`", run(self, "--go-run", spec)},
	}
}

func shapeOf(args []string) (s shape) {
	check(json.Unmarshal([]byte(args[0]), &s))
	return s
}

func serveConversation(args []string) { serve(shapeOf(args)) }

func agentCommand(args []string) {
	model, shop := os.Getenv("OPENAI_BASE_URL"), os.Getenv("SHOP_URL")
	if err := shapeOf(args).converse(context.Background(), http.DefaultClient, model, shop); err != nil {
		log.Fatal(err)
	}
}

func (s shape) agent() *harness.Agent {
	return &harness.Agent{Tape: "go.tape", Do: func(ctx context.Context, client *http.Client) error {
		return s.converse(ctx, client, nowhere+"/v1", nowhere)
	}}
}

func conversationCassette(args []string) {
	s := shapeOf(args)
	recordCassette("agent", s.ServeHTTP, func(client *http.Client) { check(s.agent().Do(context.Background(), client)) })
}

func goRecord(args []string) {
	s := shapeOf(args)
	check(s.agent().Record(context.Background(), inMemory(s.ServeHTTP)))
}

func goRun(args []string) {
	suite := must(shapeOf(args).agent().Suite())
	result := must(suite.Run(context.Background(), must(scenarios.Select(scenarios.Builtin(), played))))
	if result.Runs < len(played) || result.Inconclusive > 0 {
		log.Panicf("%d runs, with doubts: %v", result.Runs, result.Doubts)
	}
}

// Every other call opens a conversation of its own, and the rest are writes.
func separateCalls() {
	printGrowth("1,000 and 10,000 separate calls", 1000, 10000, func(count int) []timing {
		path := tapeOf("calls.tape", count)
		return []timing{
			{"`run`", judged(mishap, "run", played[0], "--tape", path, "--", self, "--caller", strconv.Itoa(count))},
			{"`show`", run(mishap, "show", path)},
			{"`diff`", run(mishap, "diff", path, filepath.Join("mishap-out", played[0]+".tape"))},
		}
	})
}

func manyScenarios() {
	printGrowth("1,000 and 10,000 scenarios", 1000, 10000, func(count int) []timing {
		check(os.Mkdir("scenarios", 0o750))
		var names []string
		faults := []string{"lose-reply", "reset", "server-error", "refuse"}
		for n := range count {
			id := fmt.Sprintf("U%05d", n)
			text := fmt.Sprintf("version: 1\nid: %s\ntitle: scenario %d\ncase: adjust\n"+
				"faults:\n  - {fault: %s, on: write, times: %d}\n", id, n, faults[n%len(faults)], 1+n%3)
			check(os.WriteFile(filepath.Join("scenarios", id+".yaml"), []byte(text), 0o600))
			names = append(names, id)
		}
		check(os.WriteFile("mishap.yaml", []byte("version: 1\nscenarios: scenarios\n"), 0o600))
		return []timing{
			{"`list`", run(mishap, "list", "scenarios")},
			{"`run`", run(append([]string{mishap, "run", "--reference", "--scenarios", "scenarios"}, names...)...)},
			{"`check`", checked(must(filepath.Glob("mishap-out/*.tape"))...)},
		}
	})
}

func largeReport() {
	printGrowth("100,000 and 1,000,000 runs", "100000", "1000000", func(count string) []timing {
		return []timing{
			{"Go `Result`", run(self, "--go-result", count)},
			{"`report`", judged(mishap, "report", "result")},
			{"`report --baseline`", judged(mishap, "report", "result", "--baseline", "result")},
		}
	})
}

// goResult sums up and saves so many runs. Every fault is at every step, and one run in a hundred violates.
func goResult(args []string) {
	summary, faults := result.New("sweep", "bench", invariants.All(), nil), fault.All()
	for n := range must(strconv.Atoi(args[0])) {
		name, step := faults[n%len(faults)].Name, fmt.Sprintf("POST /orders %d", n/len(faults)/10)
		judgement := invariants.Judgement{Verdict: invariants.Held, Exercised: []string{"effect-once", "terminates"}}
		if n%100 == 0 {
			judgement.Verdict = invariants.Violated
			judgement.Violations = []invariants.Violation{
				{Invariant: "effect-once", Subject: step, Message: step + " took effect twice"},
			}
		}
		summary.Add(result.Run{
			Order: int64(n), Scenario: fmt.Sprint(name, "@", n), Title: name, Faults: []string{name}, Step: step,
			Strikes: []result.Strike{{Fault: name, Step: step}}, Judgement: judgement,
		})
	}
	summary.Finish(nil, time.Minute)
	folder := must(output.Open("result"))
	defer folder.Close()
	check(folder.Save(summary))
}
