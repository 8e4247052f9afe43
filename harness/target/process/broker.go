package process

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// A run's id is a name for its own queue on a broker that runs share.
const runIDMark, runIDVariable = "{run_id}", "MISHAP_RUN_ID"

func (r *run) id() string {
	sum := sha256.Sum256([]byte(r.root))
	return hex.EncodeToString(sum[:6])
}

// A brokerPlan says how runs are kept from each other's tasks, and from real ones.
type brokerPlan struct {
	// replaced are the brokers in whose place each run gets a server of its own, by running program.
	replaced []event.Broker
	program  string
	// partitioned lists the entries of Live on which each run has a queue of its own.
	partitioned []string
	// inTurn is held by a run whose set-up command empties a shared broker. It is nil if none does.
	inTurn *sync.Mutex
}

// awaitTurn keeps runs apart that share a queue, whatever --parallel says.
func (p brokerPlan) awaitTurn(clock *proxy.Clock) (leave func()) {
	if p.inTurn == nil {
		return func() {}
	}
	defer clock.Pause()()
	p.inTurn.Lock()
	return p.inTurn.Unlock
}

// brokersAt describes the addresses that the submit line dialled, given those that the worker had.
func (a *agent) brokersAt(dialled, polled []string) (brokers []event.Broker) {
	for _, address := range dialled {
		b := event.Broker{Address: address, Variable: a.variableOf(address)}
		b.Redis = addressKey(address) == usualPorts["redis"] || len(a.redisVariables(address)) > 0
		brokers = append(brokers, b)
	}
	isShared := func(b event.Broker) bool { return slices.ContainsFunc(polled, b.IsAt) }
	if len(brokers) > 0 && !slices.ContainsFunc(brokers, isShared) {
		// The line asks another program to enqueue. That one would not follow to a private Redis.
		for _, address := range polled {
			brokers = append(brokers, event.Broker{Address: address, Variable: a.variableOf(address)})
		}
	}
	return brokers
}

// planWorker makes the agent fit to run as the worker that was recorded. It does nothing for any other.
func (a *agent) planWorker(recorded *submission) error {
	switch {
	case recorded == nil && a.Workers > 1:
		return usage("workers is for a queue worker, and this recording is not of one: record it with --drive")
	case recorded == nil:
		return nil
	case a.Submit == "":
		return usage("this is the recording of a worker: give the line that submits its task as `submit` " +
			"in mishap.yaml, or with --submit")
	case a.Warp > 1:
		return usage("--warp cannot speed up a worker, whose broker keeps the real time")
	}
	a.RealTime = true // a broker's locks and timeouts would not follow a jump
	a.Patient = true  // and a worker that waits for its broker does not hang
	// Each run has its own files already.
	servers := slices.DeleteFunc(slices.Clone(recorded.brokers), func(b event.Broker) bool { return b.File })
	for _, b := range servers {
		if err := a.planBroker(b, len(servers) == 1); err != nil {
			return err
		}
	}
	return nil
}

// planBroker refuses a broker that runs could not safely use. Of several addresses, some may be no broker at all.
func (a *agent) planBroker(b event.Broker, isOnly bool) error {
	at := slices.IndexFunc(a.Live, func(entry string) bool {
		return entry == b.Variable || slices.ContainsFunc(socketsOf(cmp.Or(a.own[entry], entry)), b.IsAt)
	})
	name, plan := cmp.Or(b.Variable, b.Address), &a.brokers
	switch isLive := at >= 0; {
	case isLive && slices.Contains(a.Fresh, a.Live[at]):
	case isLive && a.usesRunID():
		plan.partitioned = append(plan.partitioned, a.Live[at])
	case isLive && len(a.Setup) > 0:
		plan.inTurn = new(sync.Mutex)
	case b.Redis && findRedis() != "":
		plan.replaced, plan.program = append(plan.replaced, b), findRedis()
		if isLive {
			a.Live = slices.Delete(slices.Clone(a.Live), at, at+1)
		}
	case isLive, b.Redis, isOnly && b.Variable != "" && !slices.Contains(a.Databases, b.Variable):
		remedy := fmt.Sprintf("Name it under containers in mishap.yaml. Or list a test broker under live, and give each "+
			"run a queue of its own, as with env: {QUEUE: \"jobs-%s\"}, or empty it with a setup command.", runIDMark)
		if b.Redis {
			remedy = "Install redis-server, and each run gets its own. " + remedy
		}
		return &UnsafeError{"on the broker " + name + ", a run could take real tasks or those that another run left", remedy}
	}
	return nil
}

// usesRunID reports whether the settings or the agent's code make a name from the run's id.
func (a *agent) usesRunID() bool {
	settings := strings.Join(slices.Concat(a.Argv, environment(a.Env).entries()), " ")
	return strings.Contains(settings, runIDMark) || len(unnamedInCode([]string{runIDVariable}, a.Dir, a.commands())) == 0
}
