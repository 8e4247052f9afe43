package tape

import "io"

const (
	Magic          = magic
	MinBase        = minBase
	FormatVersion  = formatVersion
	PromptWrites   = promptWrites
	CoalescePeriod = coalescePeriod
)

var NewWriter, NewReader = newWriter, newReader

func Decode(in io.Reader) (*Tape, error) {
	r, err := newReader(in, "x.tape")
	if err != nil {
		return nil, err
	}
	events, err := r.readEvents(-1)
	return &Tape{Header: *r.Header(), Events: events}, err
}
