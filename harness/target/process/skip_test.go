package process

import (
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

var hangForGood = fault.Rule{Fault: "hang", On: fault.OnCall, Times: 100}

func node(t *testing.T, code string) []string {
	need(t, "node")
	return []string{"node", "--input-type=module", "-e", code}
}

// skipped checks that the run's clock went further than the real one.
func skipped(t *testing.T, atLeast time.Duration, o Options, faults ...fault.Rule) events {
	t.Helper()
	began := time.Now()
	run := play(t, o, faults...)
	wasSkipped(t, run, began, atLeast)
	return run
}

func wasSkipped(t *testing.T, run events, began time.Time, atLeast time.Duration) {
	t.Helper()
	if gained := run.of(event.KindExit)[0].At - time.Since(began); gained < atLeast {
		t.Errorf("only %v was skipped", gained)
	}
}

func TestEveryWayOfWaitingIsSkippedOnEveryClock(t *testing.T) {
	t.Parallel()
	need(t, "node")
	argv := strings.Fields("node testdata/waits.mjs global named promised promisified scheduled ticked aborted repeated refreshed scoped")
	equal(t, skipped(t, 50*time.Second, Options{Argv: argv}).output(t),
		"global 1\nnamed 1\npromised 1\npromisified 1\nscheduled 1\nticked 1\naborted 1 TimeoutError\nrepeated 1\nrefreshed 1\nscoped 1 context\nend")
}

func TestTimeoutsAreSkippedToBehindLaunchers(t *testing.T) {
	need(t, "node", "npm")
	for name, argv := range map[string][]string{"npm": strings.Fields("npm -s start fetched socket"), "sh": shell("node waits.mjs fetched socket; exit")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needOwnNetwork(t)
			run := skipped(t, 10*time.Second, Options{Argv: argv, Dir: "testdata"}, hangForGood)
			equal(t, run.output(t), "fetched 1 TimeoutError\nsocket 1\nend")
			for _, e := range run.of(event.KindReply) {
				equal(t, e.Reply.End, event.Abandoned)
				equal(t, e.Reply.Silent.Round(10*time.Second), 10*time.Second)
			}
		})
	}
}

func TestAHangIsSkippedForTwoHoursAndNoFurther(t *testing.T) {
	t.Parallel()
	argv := node(t, `setTimeout(process.exit, 3 * 3600_000); (await import("http")).get(process.env.SHOP_URL)`)
	equal(t, *skipped(t, 2*time.Hour, Options{Argv: argv}, hangForGood).exit(t), event.Exit{Code: 137, Stop: event.Wall})
}

func TestLatencyRacesTheAgentsTimeoutOnOneClock(t *testing.T) {
	t.Parallel()
	argv := node(t, `console.log(await fetch(process.env.SHOP_URL, { signal: AbortSignal.timeout(30_000) }).then((r) => r.status, (e) => e.name))`)
	for delay, want := range map[time.Duration]string{20 * time.Second: "200", 40 * time.Second: "TimeoutError"} {
		run := skipped(t, 10*time.Second, Options{Argv: argv}, fault.Rule{Fault: "latency", On: fault.OnCall, Params: fault.Params{Delay: delay}})
		equal(t, run.output(t), want)
	}
}

func TestAWaitIsNeverShorterOnTheTapeThanForTheAgent(t *testing.T) {
	t.Parallel()
	run := play(t, Options{Argv: node(t, `
		for (let i = 0; i < 15; i++) {
			await (await fetch(process.env.SHOP_URL, { signal: AbortSignal.timeout(2000) })).text();
			await new Promise((resolve) => setTimeout(resolve, 5000));
		}`)})
	run.output(t)
	replies := run.of(event.KindReply)
	for i, request := range run.of(event.KindRequest)[1:] {
		if gap := request.At - replies[i].At; gap < 5*time.Second {
			t.Errorf("call %d came after %v", i+2, gap)
		}
	}
}

func TestRealWorkIsNotSkippedOver(t *testing.T) {
	for name, work := range map[string]string{
		"file":               `(await import('node:fs/promises')).readFile(process.execPath)`,
		"thread pool":        `promisify(crypto.pbkdf2)('a', 'b', 50_000, 64, 'sha512')`,
		"compression":        `promisify((await import('node:zlib')).gzip)(crypto.randomBytes(1 << 22))`,
		"child":              `promisify(child.execFile)('sleep', ['0.1'])`,
		"unreferenced child": `new Promise((done) => child.spawn('sleep', ['0.1'], { stdio: 'ignore' }).on('exit', done).unref())`,
		"own signal":         `new Promise((done) => process.once('SIGUSR2', done).kill(process.pid, 'SIGUSR2'))`,
		"closing socket": `import('node:net').then((net) => new Promise((done) =>
			net.connect(new URL(process.env.SHOP_URL).port, '127.0.0.1').on('close', done).resume().end()))`,
		"unreferenced worker": `new Promise((done) =>
			new Worker('setTimeout(() => {}, 100)', { eval: true }).on('exit', done).unref())`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			equal(t, play(t, Options{Argv: node(t, `
				import child from 'node:child_process'; import crypto from 'node:crypto';
				import { promisify } from 'node:util'; import { Worker } from 'node:worker_threads';
				const timeout = setTimeout(() => process.exit(9), 60_000);
				await (`+work+`);
				clearTimeout(timeout);`)}).exit(t).Code, 0)
		})
	}
}

func TestLibrariesThatPatchNodeDoNotStopTheClock(t *testing.T) {
	need(t, "node")
	for _, patch := range []string{"fs", "binding", "process", "clocks"} {
		t.Run(patch, func(t *testing.T) {
			t.Parallel()
			equal(t, skipped(t, 10*time.Second, Options{Argv: []string{"node", "testdata/patches.cjs", patch}}).output(t), "woke")
		})
	}
}

func TestTimeStaysRealBesideAnotherClock(t *testing.T) {
	t.Parallel()
	need(t, "node")
	// The other clock outlives Node, which could otherwise skip its minute just before it is killed.
	run := play(t, Options{Argv: shell(`sleep 600 & clock=$!; node -e 'setTimeout(() => console.log("skipped"), 60000)' &
		sleep 1; kill $!; wait $!; kill $clock; wait`)})
	equal(t, run.output(t), "")
}

func TestTheDateGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	run := play(t, Options{Argv: node(t, `
		import fs from 'node:fs';
		const file = process.env.MISHAP_RUN_DIR + '/began';
		if (fs.existsSync(file)) console.log(Date.now() - fs.readFileSync(file, 'utf8') >= 60_000);
		else fs.writeFileSync(file, String(Date.now())), setTimeout(fetch, 60_000, process.env.SHOP_URL);`)},
		fault.Rule{Fault: "kill", On: fault.OnCall})
	equal(t, run.output(t), "true")
}

func TestWarpSpeedsUpBothClocks(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	o := Options{Warp: 10, Argv: shell(`sleep 10; curl -s "$SHOP_URL"`)}
	if _, err := findFaketime(o); err != nil {
		t.Skip(err)
	}
	// With only the agent's clock sped up it would come at 1s, and with only mishap's at 100s.
	if at := play(t, o).of(event.KindRequest)[0].At; at < 10*time.Second || at >= 100*time.Second {
		t.Errorf("the call came at %v", at)
	}
	_, err := findFaketime(Options{Warp: 10, Argv: []string{self}})
	contains(t, err.Error(), "Go programs")
}
