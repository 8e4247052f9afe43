package standins

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mishap-dev/mishap/tape/words"
)

const (
	digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyz"
	// mostPlaces is how many of an id's characters change. A number that fitted its type then still does.
	mostPlaces = 7
)

var (
	// plainID can stand in a path, in JSON and in a header as it is.
	plainID = regexp.MustCompile(`^[\w.@:-]*[0-9A-Za-z][\w.@:-]*$`)
	// commonID might turn up by chance: as an amount, a port or a part of a UUID.
	commonID = regexp.MustCompile(`^([0-9a-f]{1,5}|.{1,3})$`)
	idPart   = regexp.MustCompile(`[0-9A-Za-z]+`)
	// serial is a part with one number in it, such as A100 or 1042EU.
	serial = regexp.MustCompile(`^[A-Za-z]*(?:(\d+)|(\d{3,})[A-Za-z]{1,3})$`)
	hex    = regexp.MustCompile(`^(?i)[0-9a-f]{6,}$`)
)

// An idForm makes ids like a recorded one, since a service may check their prefix, characters and length.
type idForm struct {
	before, after string
	// places has the characters that each changing place may hold.
	places []string
	// recorded is the recorded id's number, among the count that the places can spell.
	recorded, count int64
}

// formOf returns nil for an id whose form cannot be kept.
func formOf(id string) *idForm {
	if !plainID.MatchString(id) {
		return nil
	}
	start, end := changingPart(id)
	alphabet := letters
	if hex.MatchString(id[start:end]) {
		alphabet = letters[:6]
	}
	first := max(start, end-mostPlaces)
	f := &idForm{before: id[:first], after: id[end:], count: 1}
	for at := first; at < end; at++ {
		place := digits
		switch c := id[at]; {
		case c >= 'a':
			place = alphabet
		case c >= 'A':
			place = strings.ToUpper(alphabet)
		case at == start && c != '0':
			place = digits[1:] // a number loses its leading zeros
		}
		f.places = append(f.places, place)
		f.count *= int64(len(place))
		f.recorded = f.recorded*int64(len(place)) + int64(strings.IndexByte(place, id[at]))
	}
	if commonID.MatchString(id) {
		f.count = 0
	}
	return f
}

// changingPart is the last part with a digit, or else the longest. Of a serial it is the number.
func changingPart(id string) (start, end int) {
	if at := strings.IndexByte(id, '@'); at > 0 && idPart.MatchString(id[:at]) {
		id = id[:at]
	}
	for _, part := range idPart.FindAllStringIndex(id, -1) {
		if words.HasDigit(id[part[0]:part[1]]) || !words.HasDigit(id[start:end]) && part[1]-part[0] >= end-start {
			start, end = part[0], part[1]
		}
	}
	if found := serial.FindStringSubmatchIndex(id[start:end]); found != nil {
		return start + max(found[2], found[4]), start + max(found[3], found[5])
	}
	return start, end
}

// nth spells a copy's id. Copies count up from 1, and the few that are held beside a task down from -1.
// One that would not fit, or that is taken, gets nine digits in the changing places.
func (f *idForm) nth(n int, taken func(string) bool) string {
	if beside := f.count / 10; -beside <= int64(n) && int64(n) < f.count-beside {
		spelled := make([]byte, len(f.places))
		value := (f.recorded + f.count/2 + int64(n)) % f.count // far from ids that came just before or after
		for i := len(spelled) - 1; i >= 0; i-- {
			size := int64(len(f.places[i]))
			spelled[i], value = f.places[i][value%size], value/size
		}
		if id := f.before + string(spelled) + f.after; !taken(id) {
			return id
		}
	}
	const longer = 730_000_000
	return fmt.Sprint(f.before, longer+n, f.after)
}
