package flight

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/proxy"
)

var small = Limits{Budget: 400 * units.KB, Keep: 6 * block, TapeSize: 40 * units.KB}

var wholeDoubleRefund = []string{"m", "POST /refunds", "POST /refunds", "m"}

func holds(calls []string) func(judged) bool {
	return func(tape judged) bool { return slices.Equal(tape.calls["conversation-1"], calls) }
}

func TestATaskThatStraddlesRotationsIsWholeOnOneTape(t *testing.T) {
	// Its tape stays open through one rotation, and is closed under it after several.
	for _, between := range []int{40, 160} {
		inBubble(t, Options{Limits: small}, func(r *rig) {
			r.ask("A100")
			r.refund("A100", 504)
			r.refund("A100", 200)
			r.fill(between)
			r.conclude("A100")
			r.end()
			if tapes := r.tapes("*.tape"); len(tapes) < 2 || !slices.ContainsFunc(tapes, holds(wholeDoubleRefund)) {
				t.Errorf("with %d KB between, the tapes are %+v", between, tapes)
			}
		})
	}
}

func TestATaskLargerThanATapeGoesOnInTheNext(t *testing.T) {
	inBubble(t, Options{Limits: Limits{TapeSize: small.TapeSize}}, func(r *rig) {
		const calls = 100
		for range calls {
			r.call("GET", "https://shop.test/log", "", 200, `"`+strings.Repeat("x ", 2000)+`"`, proxy.TaskHeader, "big")
		}
		r.end()
		taped := 0
		for _, tape := range r.tapes("*.tape") {
			taped += len(tape.calls["big"])
		}
		if taped < calls || taped > calls*3/2 {
			t.Errorf("%d calls are on the tapes", taped)
		}
	})
}

func TestATapeIsFinishedAtItsAge(t *testing.T) {
	inBubble(t, Options{Limits: Limits{TapeAge: 5 * time.Minute}}, func(r *rig) {
		r.converse("A100", 200)
		r.pass(4 * time.Minute)
		young := len(r.tapes("*.tape"))
		r.pass(20 * time.Minute)
		if old := len(r.tapes("*.tape")); young != 0 || old != 1 {
			t.Errorf("%d tapes, and later %d", young, old)
		}
	})
}

func TestTheBudgetHoldsAndOnlyOwnFilesGo(t *testing.T) {
	folder := t.TempDir()
	const aTape = `{"format":"mishap-tape","version":2,"source":"record"}` + "\n"
	theirs := []string{"notes.txt", "20200101T000000Z-000001-aaaaaa.tape", "kept/mine.tape", ".tape-1"}
	for _, name := range theirs {
		put(t, folder, name, aTape)
	}
	for start := range 2 {
		inBubble(t, Options{Folder: folder, Limits: small}, func(r *rig) {
			if start == 0 {
				r.call("GET", "https://shop.test/status", "", 429, `{}`, proxy.TaskHeader, "rare")
				r.call("GET", "https://shop.test/status", "", 200, `{}`, proxy.TaskHeader, "rare")
			}
			for i := range 20 {
				r.converse(fmt.Sprint("A", start, 100+i), 504, 200)
				r.fill(24)
				r.pass(defaultQuiet + tick)
				var rotated, kept int64
				for name, text := range files(t, folder) {
					if strings.HasPrefix(name, keptName) {
						kept += int64(len(text))
					} else {
						rotated += int64(len(text))
					}
				}
				if rotated > small.Budget || kept > small.Keep || i == 19 && rotated < small.Budget/2 {
					t.Fatalf("%d bytes of tapes, and %d kept", rotated, kept)
				}
			}
			if len(r.tapes("kept/*retry-after*")) != 1 || len(r.tapes("kept/*effect-once*")) < 2 {
				t.Error("the rare finding, or the common one, is not kept")
			}
		})
	}
	left := files(t, folder)
	for _, name := range theirs {
		if left[name] != aTape {
			t.Errorf("%s is gone or changed", name)
		}
	}
}

func TestOneRecorderToAFolder(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		if _, err := Open(Options{Folder: r.folder}); err == nil || !strings.Contains(err.Error(), "another mishap") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAKilledRecordersFolderIsPickedUp(t *testing.T) {
	killed := t.TempDir()
	inBubble(t, Options{}, func(r *rig) {
		r.converse("A100", 504, 200)
		r.pass(defaultQuiet + tick) // this one is kept before the kill
		r.converse("B200", 504, 200)
		for name, text := range files(t, r.folder) {
			if strings.HasPrefix(name, "open-") {
				text += `{"n":99,"t":1,"kind":"requ`
				put(t, killed, filepath.Join(filepath.Dir(name), ".tape-123"), "half a copy")
			}
			put(t, killed, name, text)
		}
	})
	inBubble(t, Options{Folder: killed}, func(r *rig) {
		r.converse("C300", 200)
		r.wantFigures(`mishap_tasks_total{verdict="violated"} 2`)
		r.end()
		tapes, kept := r.tapes("*.tape"), r.tapes("kept/*.tape")
		if len(tapes) != 2 || len(kept) != 2 || len(tapes[0].Violations) != 2 || len(tapes[0].Doubts) != 1 {
			t.Errorf("the tapes are %+v, and the kept ones %+v", tapes, kept)
		}
		if left, _ := filepath.Glob(filepath.Join(killed, "open-*")); left != nil {
			t.Errorf("%s is left", left)
		}
	})
}

func TestSecretsStayOffTheDisk(t *testing.T) {
	const session, card = "q8Zr2LmX0vB7nT4kW9pD", "4242424242424242"
	inBubble(t, Options{}, func(r *rig) {
		wantNone := func(secrets ...string) {
			for name, text := range files(t, r.folder) {
				if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
					t.Errorf("%s holds a secret:\n%s", name, text)
				}
			}
		}
		body := `{"card_number":"` + card + `","note":"` + apiKey + `"}`
		r.call("POST", "https://shop.test/charges", body, 504, `{"ticket":"`+session+`"}`)
		wantNone(apiKey, card)
		r.call("POST", "https://shop.test/charges", body, 504, `{}`)
		// Only now does the ticket prove to be a credential.
		r.call("GET", "https://shop.test/tickets", "", 200, `{}`, "Authorization", "Bearer "+session)
		wantNone(apiKey, card, session)
		r.end()
		wantNone(apiKey, card, session)
		if len(r.tapes("kept/*.tape")) != 1 {
			t.Error("the task is not kept")
		}
	})
}

func TestTrafficOutlivesTheDisk(t *testing.T) {
	var free atomic.Int64
	freeSpace := func() (int64, error) {
		if free.Load() < 0 {
			return 0, syscall.EIO
		}
		return free.Load(), nil
	}
	working := func(r *rig) string {
		found, _ := filepath.Glob(filepath.Join(r.folder, "open-*"))
		return found[0]
	}
	for name, c := range map[string]struct {
		said        string
		fail, after func(*rig)
	}{
		"full":   {"has 0B free", func(*rig) { free.Store(0) }, func(*rig) { free.Store(units.GB) }},
		"broken": {"input/output error", func(*rig) { free.Store(-1) }, func(*rig) { free.Store(units.GB) }},
		"not writable": {"not a directory", func(r *rig) {
			path := working(r)
			_ = os.RemoveAll(path)
			put(t, path, "", "in the way")
		}, func(r *rig) { _ = os.Remove(working(r)) }},
	} {
		t.Run(name, func(t *testing.T) {
			free.Store(units.GB)
			inBubble(t, Options{Limits: small, freeSpace: freeSpace}, func(r *rig) {
				r.ask("A100")
				c.fail(r)
				r.fill(16)
				r.refund("A100", 504)
				r.refund("A100", 200)
				r.converse("B200", 504, 200)
				r.pass(defaultQuiet / 2)
				r.call("GET", "https://shop.test/orders/A100", "", 200, `{}`)
				r.pass(defaultQuiet * 2 / 3)
				r.wantFigures("mishap_recording 0", "mishap_disk_errors_total 1", `mishap_tasks_total{verdict="violated"} 1`)
				r.wantLogged(c.said)

				c.after(r)
				r.pass(retryEvery + tick)
				r.wantFigures("mishap_recording 1")
				r.wantLogged("the disk works again")
				r.conclude("A100")
				r.end()
				whole := holds([]string{"m", "POST /refunds", "POST /refunds", "GET /orders/*", "m"})
				if tapes := r.tapes("*.tape"); !slices.ContainsFunc(tapes, whole) || len(r.tapes("kept/*")) != 2 {
					r.Errorf("the tapes are %+v, and the kept ones %+v", tapes, r.tapes("kept/*"))
				}
			})
		})
	}
}

func TestAFolderThatIsRemovedIsMadeAgain(t *testing.T) {
	inBubble(t, Options{Limits: small}, func(r *rig) {
		r.fill(8)
		if err := os.RemoveAll(r.folder); err != nil {
			t.Fatal(err)
		}
		r.fill(16)
		r.pass(retryEvery + tick)
		r.converse("A100", 200)
		if r.end(); len(r.tapes("*.tape")) != 1 {
			t.Errorf("the tapes are %+v", r.tapes("*.tape"))
		}
	})
}

func TestTrafficDoesNotWaitForASlowDisk(t *testing.T) {
	var slow atomic.Bool
	woken := make(chan struct{})
	freeSpace := func() (int64, error) {
		if slow.Load() {
			<-woken
		}
		return units.TB, nil
	}
	inBubble(t, Options{Limits: small, freeSpace: freeSpace, backlog: 64 * units.KB}, func(r *rig) {
		woken = make(chan struct{}) // one of the bubble's own
		r.ask("A100")
		slow.Store(true)
		r.fill(120)
		r.refund("A100", 504)
		r.refund("A100", 200)
		r.wantFigures("mishap_recording 0", "mishap_disk_errors_total 1")
		r.wantLogged("behind")
		close(woken)
		r.pass(tick)
		r.wantFigures("mishap_recording 1", "mishap_backlog_bytes 0")
		r.conclude("A100")
		r.end()
		if tapes := r.tapes("*.tape"); !slices.ContainsFunc(tapes, holds(wholeDoubleRefund)) {
			t.Errorf("the tapes are %+v", tapes)
		}
	})
}

func TestLimitsThatCannotBeKeptAreRefused(t *testing.T) {
	for want, limits := range map[string]Limits{
		"at least 256kB":           {Budget: 1000},
		"lower --tape-size to 1MB": {Budget: 8 * units.MB, TapeSize: 2 * units.MB},
	} {
		if err := limits.Complete(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
