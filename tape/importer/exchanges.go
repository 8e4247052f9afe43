package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// batchSize is how many bytes of exchanges are read at once. An MCP response is
// joined to its request within a batch, where it came in the reply to another.
const batchSize = 16 << 20

var errNoRequest = errors.New("has no request with a method and a URL")

// readExchanges reads a file whose records are exchanges.
func (r *recording) readExchanges(x *index) error {
	records := x.exchanges
	// Times may have been scrubbed to one value.
	differ := slices.ContainsFunc(records, func(c record) bool { return c.start != records[0].start })
	r.Header.Untimed = slices.ContainsFunc(records, func(c record) bool { return c.start == 0 }) || len(records) > 1 && !differ
	if !r.Header.Untimed {
		slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.start, b.start) })
	}
	var size, unread int
	var firstUnread error
	for i, c := range records {
		if err := r.readExchange(x, c); errors.Is(err, errNoRequest) || errors.Is(err, errLargeValue) {
			if unread++; unread == 1 {
				firstUnread = fmt.Errorf("line %d: an entry %w", x.file.line(c.offset), err)
			}
		} else if err != nil {
			return err
		}
		if size += int(c.length); len(r.exchanges) == 0 || size < batchSize && i < len(records)-1 {
			continue
		}
		schedule := r.scheduleInTurn
		if !r.Header.Untimed {
			schedule = func() error { return r.scheduleFrom(r.exchanges[0].start) }
		}
		if err := schedule(); err != nil {
			return err
		}
		size = 0
	}
	if unread == len(records) {
		return fmt.Errorf("%w; export it again", firstUnread)
	} else if unread > 0 {
		r.lose(fmt.Sprintf("%s that cannot be read (%v)", count(unread, "call"), firstUnread))
	}
	return nil
}

func (r *recording) readExchange(x *index, c record) error {
	if c.length > maxWhole {
		return errLargeValue
	}
	json, err := x.read(c)
	if err != nil {
		return err
	}
	return recordFormats[c.format].exchange(json, r)
}
