package tape

import "sync"

const (
	batchSize = 64 << 10
	aheadSize = 16 * batchSize
)

// A batch is some lines that are being parsed while earlier ones are judged.
// Its goroutine ends by itself, so a reader can be dropped at any point.
type batch struct {
	lines  []parsedLine
	size   int
	parsed sync.WaitGroup
}

type parsedLine struct {
	number int
	length int
	line   *eventLine
	err    error
}

// A readAhead parses lines on all cores, and hands them out in order.
type readAhead struct {
	batches []*batch
	size    int
	err     error // ends the lines, after those in the batches
}

// nextLine returns the next line, parsed as far as that needs no earlier one.
func (r *Reader) nextLine() (parsedLine, error) {
	ahead := &r.ahead
	if len(ahead.batches) > 0 && len(ahead.batches[0].lines) == 0 {
		ahead.size -= ahead.batches[0].size
		ahead.batches[0], ahead.batches = nil, ahead.batches[1:]
	}
	for ahead.err == nil && ahead.size < aheadSize {
		r.startBatch()
	}
	if len(ahead.batches) == 0 {
		return parsedLine{}, ahead.err
	}
	b := ahead.batches[0]
	b.parsed.Wait()
	line := b.lines[0]
	b.lines = b.lines[1:]
	return line, nil
}

func (r *Reader) startBatch() {
	b, text := new(batch), []byte(nil)
	for len(text) < batchSize {
		var line []byte
		if line, r.ahead.err = r.readLine(); r.ahead.err != nil {
			break
		}
		if text == nil && r.in.Buffered() > 0 {
			text = make([]byte, 0, len(line)+batchSize+batchSize/8)
		}
		text = append(text, line...)
		b.lines = append(b.lines, parsedLine{number: r.number, length: len(line)})
	}
	if b.size = len(text); b.size == 0 {
		return
	}
	r.ahead.batches, r.ahead.size = append(r.ahead.batches, b), r.ahead.size+b.size
	lines := b.lines
	b.parsed.Go(func() {
		for i := range lines {
			lines[i].line, lines[i].err = parseLine(text[:lines[i].length])
			text = text[lines[i].length:]
		}
	})
}
