package process

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/proxy"
)

const (
	// memoryPerRun is a generous guess at an agent on a large framework.
	memoryPerRun = 400 << 20
	maxParallel  = 64

	// An agent's start-up is mostly CPU. It lasts at least until the first call, or this long without one.
	usualStartUp = 5 * time.Second
	// It is over when so many looks in a row have found the agent idle.
	idleLooks    = 3
	betweenLooks = 50 * time.Millisecond
	// longestTurn keeps an agent that spins from holding up the others for all of its wall.
	longestTurn = 30 * time.Second
)

// parallel is how many runs may overlap. Most of them only wait.
func (a *agent) parallel() int {
	marked := func(text string) bool {
		return strings.Contains(text, runDirMark) || strings.Contains(text, "MISHAP_RUN_DIR")
	}
	ownState := slices.ContainsFunc(slices.Concat(a.Setup, a.Argv, environment(a.Env).entries()), marked)
	if len(a.Live) > len(a.brokers.partitioned) || len(a.Setup) > 0 && !ownState && len(a.Databases) == 0 {
		return 1 // runs share a service, or whatever the set-up command resets
	}
	return min(max(int(reaper.FreeMemory()/memoryPerRun), 1), a.databaseRuns())
}

var cores = sync.OnceValue(func() chan struct{} { return make(chan struct{}, runtime.GOMAXPROCS(0)) })

// acquireCore waits until fewer agents are starting up than there are cores.
// That is not the agent's time, so its clock stands still.
func acquireCore(ctx context.Context, clock *proxy.Clock) (leave func()) {
	defer clock.Pause()()
	select {
	case cores() <- struct{}{}:
		return sync.OnceFunc(func() { <-cores() })
	case <-ctx.Done():
		return func() {}
	}
}

// holdCore keeps a start's turn until its start-up is over and it has been seen to wait. If
// the turn ended by the clock alone, slow starts would let in others, which would slow them more.
func holdCore(running context.Context, called <-chan struct{}, isWorking func() bool, leave func()) {
	defer leave()
	select {
	case <-called:
	case <-time.After(usualStartUp):
	case <-running.Done():
	}
	for idle, end := 0, time.Now().Add(longestTurn); idle < idleLooks && time.Now().Before(end); idle++ {
		select {
		case <-time.After(betweenLooks):
		case <-running.Done():
			return
		}
		if isWorking() {
			idle = -1
		}
	}
}

func (s *start) isWorking() bool {
	return slices.ContainsFunc(s.process.Processes(), reaper.Process.Working)
}
