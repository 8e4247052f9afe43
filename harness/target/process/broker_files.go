package process

import (
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// lineFiles watches a submit line for the files that it writes, since one of them may be the queue.
type lineFiles struct{ paths sync.Map }

func (*lineFiles) Looked(string)  {}
func (*lineFiles) Appends(string) {}

func (f *lineFiles) Touched(act event.Act, path string) {
	if act == event.WriteFile {
		f.paths.Store(path, true)
	}
}

func (f *lineFiles) brokers(known places) (brokers []event.Broker) {
	for path := range f.paths.Range {
		if name := known.name(path.(string)); !touch.IsToolchain(name) {
			brokers = append(brokers, event.Broker{Address: name, File: true})
		}
	}
	slices.SortFunc(brokers, func(a, b event.Broker) int { return strings.Compare(a.Address, b.Address) })
	return brokers
}
