package redact

import (
	"fmt"
	"math"
	"strings"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A decoy stands for a card, bank or national id number. It has the number's
// layout, and a card's or an IBAN's check digits hold, so that JSON stays
// valid and an agent's validation passes. Like a placeholder, it is made by
// counting. Only a card's brand, an IBAN's country and the last four places of
// both are kept, as a receipt keeps them, since agents quote those.
const (
	lastFour = 4
	// cardMark follows the brand's two digits.
	cardMark = "000000"
	// minDecoyDigits leaves room for a mark before the three digits of a serial number.
	minDecoyDigits = 6
)

// decoy returns what stands for a number, which is the number itself if it stays.
func (r *Redactor) decoy(number string, c category) string {
	plain := compact(number)
	if c == cardCode {
		return r.codeDecoy(plain)
	}
	if isDecoy(plain) {
		r.sight(plain)
		r.sight(number)
		return number
	}
	series, spell := r.decoySeries(plain, c)
	a := r.aliasOf(plain, c, series, spell)
	if a == nil {
		return number
	}
	with := r.aliases.use(a)
	if !sameForm(plain, with) {
		return number // it is a variable's value, which is found as such
	}
	for _, spelling := range []string{plain, number} {
		if isSearchable(spelling) && !r.known.has(spelling) {
			r.known.learn(spelling, inLayout(spelling, with), a)
		}
	}
	return inLayout(number, with)
}

// codeDecoy is the same for every security code, since they are too short to tell apart elsewhere.
func (r *Redactor) codeDecoy(code string) string {
	decoy := strings.Repeat("9", len(code))
	if code == decoy {
		return code
	}
	if a := r.aliasOf("security code "+code, cardCode, "", func(int) string { return decoy }); a != nil {
		return r.aliases.use(a)
	}
	return code
}

func (r *Redactor) decoySeries(plain string, c category) (series string, spell func(serial int) string) {
	switch {
	case ibanLength(plain) > 0:
		return ibanDecoy(plain, 0), func(serial int) string { return ibanDecoy(plain, serial) }
	case c == cardNumber && countDigits(plain) == len(plain) && isCard(plain, true):
		return cardDecoy(plain, 0), func(serial int) string { return cardDecoy(plain, serial) }
	}
	// Each source has its own range, since offline only some of them are counted.
	first, size := 0, 600
	switch {
	case r.source == fromAgent:
		first, size = 600, 300
	case r.source != fromService:
		first, size = 900, 99
	}
	return fmt.Sprint("number ", first), func(serial int) string { return plainDecoy(plain, first+1+(serial-1)%size) }
}

// lastDigits writes a number in exactly so many digits.
func lastDigits(n, width int) string {
	digits := fmt.Sprintf("%0*d", width, n)
	return digits[len(digits)-width:]
}

func cardDecoy(card string, serial int) string {
	head := card[:2] + cardMark
	width := len(card) - len(head) - 1 - lastFour
	// Issuers' own test numbers have zeros here, so a serial number never is.
	head += lastDigits((serial-1)%(int(math.Pow10(width))-1)+1, width)
	for check := '0'; ; check++ {
		if decoy := head + string(check) + card[len(card)-lastFour:]; passesLuhn(decoy) {
			return decoy
		}
	}
}

func ibanDecoy(iban string, serial int) string {
	middle := iban[4 : len(iban)-lastFour]
	account := withDigits(middle, lastDigits(serial%100, countDigits(middle))) + iban[len(iban)-lastFour:]
	return iban[:2] + lastDigits(98-ibanRemainder(iban[:2]+"00"+account), 2) + account
}

// plainDecoy reads 899-99-9001, which is a well-formed SSN.
func plainDecoy(number string, serial int) string {
	return withDigits(number, plainMark(countDigits(number))+lastDigits(serial, 3))
}

func plainMark(digits int) string { return "8" + strings.Repeat("9", digits-4) }

// withDigits puts other digits in a number's places, and an A for each letter.
func withDigits(number, digits string) string {
	filled := []byte(number)
	for i, c := range filled {
		if filled[i] = 'A'; scan.IsDigit(c) {
			filled[i], digits = digits[0], digits[1:]
		}
	}
	return string(filled)
}

// isDecoy takes a number without its separators.
func isDecoy(plain string) bool {
	if ibanLength(plain) > 0 {
		return len(strings.TrimLeft(strings.ReplaceAll(plain[4:len(plain)-lastFour], "A", ""), "0")) <= 2
	}
	digits := strings.ReplaceAll(plain, "A", "")
	return len(digits) >= minDecoyDigits && strings.HasPrefix(digits, plainMark(len(digits))) ||
		isCard(plain, true) && strings.HasPrefix(plain[2:], cardMark) &&
			strings.Trim(plain[2:len(plain)-1-lastFour], "0") != ""
}

// inLayout gives a decoy the separators of the number that it stands for.
func inLayout(number, decoy string) string {
	filled := []byte(number)
	for i, c := range filled {
		if scan.IsAlnum(c) {
			filled[i], decoy = decoy[0], decoy[1:]
		}
	}
	return string(filled)
}

// sameForm reports whether two texts have their digits and letters in the same places.
func sameForm(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if scan.IsDigit(a[i]) != scan.IsDigit(b[i]) || scan.IsAlnum(a[i]) != scan.IsAlnum(b[i]) {
			return false
		}
	}
	return len(a) == len(b)
}
