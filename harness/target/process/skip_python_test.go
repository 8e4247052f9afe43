package process

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func python3(t *testing.T, code string) []string {
	need(t, "python3")
	return []string{"python3", "-c", code}
}

// waitsInPython checks that each of testdata/waits.py's ways took its time on every clock, and that this was skipped.
func waitsInPython(t *testing.T, ways string, faults ...fault.Rule) events {
	t.Helper()
	need(t, "python3")
	names := strings.Fields(ways)
	argv := append([]string{"python3", "testdata/waits.py"}, names...)
	run := skipped(t, time.Duration(len(names))*8*time.Second, Options{Argv: argv}, faults...)
	equal(t, run.output(t), strings.Join(names, " 1\n")+" 1")
	return run
}

func TestEveryWayOfWaitingInPythonIsSkippedOnEveryClock(t *testing.T) {
	for name, ways := range map[string]string{
		"threads":     "slept ticked event lock rlock contended semaphore queue simple-queue",
		"pools":       "joined not-joined future pooled to-thread",
		"descriptors": "select poll selector socket asyncio uvloop alarm",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			waitsInPython(t, ways)
		})
	}
}

func TestPythonProcessesSkipTogether(t *testing.T) {
	t.Parallel()
	waitsInPython(t, "forked spawned forked-pool spawned-pool child slow-child")
}

func TestAThreadThatOnlyAnotherCanWakeDoesNotStopTheClock(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says what a thread waits for")
	}
	waitsInPython(t, "unknown-lock")
}

func TestPythonsTimeoutsAreSkippedTo(t *testing.T) {
	t.Parallel()
	needOwnNetwork(t)
	for _, e := range waitsInPython(t, "http https", hangForGood).of(event.KindReply) {
		equal(t, e.Reply.End, event.Abandoned)
		equal(t, e.Reply.Silent.Round(10*time.Second), 10*time.Second)
	}
}

func TestPythonsHangIsSkippedForTwoHoursAndNoFurther(t *testing.T) {
	t.Parallel()
	argv := python3(t, `import os, urllib.request as u; u.urlopen(os.environ["SHOP_URL"], timeout=3 * 3600)`)
	equal(t, *skipped(t, 2*time.Hour, Options{Argv: argv}, hangForGood).exit(t), event.Exit{Code: 137, Stop: event.Wall})
}

func TestLatencyRacesPythonsTimeoutOnOneClock(t *testing.T) {
	t.Parallel()
	argv := python3(t, `
import os, urllib.request as u
try: print(u.urlopen(os.environ["SHOP_URL"], timeout=30).status)
except OSError: print("timed out")`)
	for delay, want := range map[time.Duration]string{20 * time.Second: "200", 40 * time.Second: "timed out"} {
		run := skipped(t, 10*time.Second, Options{Argv: argv}, fault.Rule{Fault: "latency", On: fault.OnCall, Params: fault.Params{Delay: delay}})
		equal(t, run.output(t), want)
	}
}

func TestAWaitIsNeverShorterOnTheTapeThanForPython(t *testing.T) {
	t.Parallel()
	run := play(t, Options{Argv: python3(t, `
import os, time, urllib.request as u
for _ in range(15):
    u.urlopen(os.environ["SHOP_URL"], timeout=2).read()
    time.sleep(5)`)})
	run.output(t)
	replies := run.of(event.KindReply)
	for i, request := range run.of(event.KindRequest)[1:] {
		if gap := request.At - replies[i].At; gap < 5*time.Second {
			t.Errorf("call %d came after %v", i+2, gap)
		}
	}
}

func TestPythonsRealWorkIsNotSkippedOver(t *testing.T) {
	for name, work := range map[string]string{
		"computing":       `sum(range(3_000_000))`,
		"native work":     `import hashlib; hashlib.pbkdf2_hmac("sha512", b"a", b"b", 50_000)`,
		"native sleep":    `import ctypes; ctypes.CDLL(None).usleep(200_000)`,
		"native timeout":  `import _thread; lock = _thread.allocate_lock(); lock.acquire(); lock.acquire(timeout=0.2)`,
		"child":           `subprocess.run(["sleep", "0.2"], capture_output=True, timeout=30)`,
		"shell":           `subprocess.run("i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done", shell=True, capture_output=True, timeout=30)`,
		"Python child":    `subprocess.run([sys.executable, "-c", "sum(range(3_000_000))"], capture_output=True, timeout=30)`,
		"own signal":      `os.kill(os.getpid(), signal.SIGUSR2); assert signalled.wait(30)`,
		"threads in turn": `import concurrent.futures as f; p = f.ThreadPoolExecutor(4); [p.submit(int).result(30) for _ in range(300)]`,
		"brief threads":   `[threading.Thread(target=int).start() for _ in range(300)]`,
		"native thread": `import ctypes; c = ctypes.CDLL(None); t = ctypes.c_void_p()
    c.pthread_create(ctypes.byref(t), None, c.usleep, ctypes.c_void_p(200_000)); c.pthread_join(t, None)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			equal(t, play(t, Options{Argv: python3(t, `
import os, signal, subprocess, sys, threading
done, signalled = threading.Event(), threading.Event()
signal.signal(signal.SIGUSR2, lambda *_: (sum(range(1_000_000)), signalled.set()))
def work():
    `+work+`
    done.set()
threading.Thread(target=work, daemon=True).start()
print(done.wait(60))`)}).output(t), "True")
		})
	}
}

func TestPythonsDateGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	run := play(t, Options{Argv: python3(t, `
import os, pathlib, time, urllib.request as u
file = pathlib.Path(os.environ["MISHAP_RUN_DIR"], "began")
if file.exists(): print(time.time() - float(file.read_text()) >= 60)
else: file.write_text(str(time.time())); time.sleep(60); u.urlopen(os.environ["SHOP_URL"])`)},
		fault.Rule{Fault: "kill", On: fault.OnCall})
	equal(t, run.output(t), "True")
}

func TestWhatIsPatchedInPythonPassesForTheRealThing(t *testing.T) {
	t.Parallel()
	equal(t, play(t, Options{Argv: python3(t, `
import _thread, contextlib, copy, datetime, pickle, queue, signal, threading, time
class Holder:
    clock = time.time
assert Holder().clock() > 0 and time.sleep.__name__ == "sleep"
assert pickle.loads(pickle.dumps(time.time)) is copy.deepcopy(time.time) is time.time
assert type(datetime.datetime.now()) is type(datetime.datetime.min) and type(datetime.date.today()) is datetime.date
assert isinstance(threading.Lock(), _thread.LockType) and queue.SimpleQueue[int]
with contextlib.ExitStack() as stack:
    stack.enter_context(lock := threading.Lock())
    assert lock.locked()
signal.signal(signal.SIGUSR1, print)
assert signal.getsignal(signal.SIGUSR1) is signal.signal(signal.SIGUSR1, signal.SIG_DFL) is print
for wrong in lambda: time.sleep(-1), lambda: time.sleep(None), lambda: copy.deepcopy(lock), lambda: lock.acquire(False, 1):
    with contextlib.suppress(TypeError, ValueError):
        wrong()
        print("accepted")`)}).output(t), "")
}
