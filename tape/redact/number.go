package redact

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// findNumber finds a card, bank or national id number that begins with the word text[start:end].
func (r *Redactor) findNumber(text string, start, end int) edit {
	preceding := scan.ByteAt(text, start-1)
	if end-start < 2 || (preceding == '.' || preceding == ',') && scan.IsDigit(scan.ByteAt(text, start-2)) &&
		(preceding == '.' || end-start == 3) {
		return edit{} // the rest of an amount
	}
	if end-start == 2 && (preceding == '-' || preceding == ':' || !scan.IsDigit(scan.ByteAt(text, end+1))) {
		return edit{} // too short, or a part of a date
	}
	var buffer [32]byte
	rest, label := text[start:], labelBefore(buffer[:0], text[:start])
	c, length := labelledNumber(label, rest)
	if shape, shaped := numberByShape(rest, c == cardNumber); shaped > 0 {
		// ORD-4539... and 4539...-01 are somebody's numbers, whatever their digits add up to.
		after := rest[shaped:]
		joined := (preceding == '-' || preceding == '_') && scan.IsAlnum(scan.ByteAt(text, start-2)) ||
			strings.IndexByte("-_.", scan.ByteAt(after, 0)) >= 0 && scan.IsDigit(scan.ByteAt(after, 1))
		switch {
		case c != "" || shape == bankNumber:
		case joined:
			return edit{}
		case scan.HasSuffix(label, innocentLabels) && !strings.Contains(label, "card"):
			r.aliases.acquit(compact(rest[:shaped]))
			return edit{}
		}
		if c != "" || shape == bankNumber || !r.aliases.isInnocent(compact(rest[:shaped])) {
			c, length = shape, shaped
		}
	}
	if length == 0 || r.isExempt(rest[:length]) {
		return edit{}
	}
	return edit{start, start + length, r.decoy(rest[:length], c)}
}

// mayBeNumber turns most words away.
func mayBeNumber(word string) bool {
	return scan.IsDigit(word[0]) || word[0] <= 'Z' && len(word) >= 4 &&
		(scan.IsDigit(word[1]) || word[1] <= 'Z' && scan.IsDigit(word[2]))
}

// labelBefore folds the words before a value: a JSON key, a parameter's name, or prose such as "my SSN is".
func labelBefore(dst []byte, before string) string {
	before = before[max(0, len(before)-48):]
	separates := func(c byte) bool { return scan.IsQuoting(c) || strings.IndexByte(":=#./>", c) >= 0 }
	inLabel := func(c byte) bool { return scan.IsWord(c) || c == ' ' || c == '[' || c == ']' }
	before = before[:len(before)-scan.SpanBack(before, separates)]
	before = strings.TrimSuffix(before, " is")
	return scan.View(scan.Fold(dst, before[len(before)-scan.SpanBack(before, inLabel):]))
}

var (
	numberLabels = []struct {
		category category
		endings  []string
	}{
		{cardCode, []string{"cvc", "cvv", "cvc2", "cvv2", "securitycode", "cardcode", "cvccode", "cvvcode"}},
		{cardNumber, []string{"cardnumber", "cardno", "cardnum", "creditcard", "debitcard", "ccnumber", "ccnum"}},
		{bankNumber, []string{
			"accountnumber", "accountno", "acctnumber", "acctno", "bankaccount", "iban", "bban", "clabe",
		}},
		{nationalID, []string{
			"ssn", "socialsecurity", "socialsecuritynumber", "socialinsurancenumber", "nationalinsurancenumber",
			"nino", "nationalid", "nationalidnumber", "taxid", "taxpayerid", "passport", "passportnumber",
			"passportno", "aadhaar", "aadhaarnumber", "cpf", "pesel", "personnummer", "bsn", "nhsnumber",
		}},
	}
	// innocentLabels name numbers that have a card's or an id's form only by chance.
	innocentLabels = []string{
		"id", "ids", "order", "orders", "ordernumber", "orderno", "invoice", "invoices", "invoicenumber", "ticket",
		"tickets", "tracking", "trackingnumber", "reference", "ref", "sku", "imei", "serial", "serialnumber",
		"barcode", "seed", "nonce", "time", "timestamp", "ts", "createdat", "updatedat", "amount", "total", "size",
		"count", "hash", "cursor", "offset",
	}
)

// labelledNumber measures a number whose label says what it is.
func labelledNumber(label, text string) (category, int) {
	if label == "" || strings.IndexByte("cv2eromdtnyfl", label[len(label)-1]) < 0 {
		return "", 0
	}
	for _, group := range numberLabels {
		if !scan.HasSuffix(label, group.endings) {
			continue
		}
		length := scan.Span(text, scan.IsAlnum)
		if group.category == cardCode {
			if length < 3 || length > 4 || scan.Span(text, scan.IsDigit) < length {
				break
			}
			return cardCode, length
		}
		// A space joins groups of digits only while they are short, or it would take in the next number.
		for last := length; length < 34 && scan.IsDigit(scan.ByteAt(text, length+1)); length += 1 + last {
			if c := text[length]; c != '-' && (c != ' ' || last > 4) {
				break
			}
			last = scan.Span(text[length+1:], scan.IsAlnum)
		}
		if digits := countDigits(text[:length]); digits >= minDecoyDigits && length <= 42 {
			return group.category, length
		}
	}
	return "", 0
}

var (
	cardLayouts = []string{"#### #### #### ####", "#### ###### #####", "#### ###### ####"}
	// idLayouts are those of the United States' SSN and Brazil's CPF.
	idLayouts = []string{"###-##-####", "###.###.###-##"}
)

// numberByShape measures a number that shows what it is by its layout and check digits.
func numberByShape(text string, calledCard bool) (category, int) {
	if !scan.IsDigit(text[0]) {
		return bankNumber, ibanLength(text)
	}
	length := scan.Span(text, scan.IsDigit)
	switch separator := scan.ByteAt(text, length); {
	case length == 3:
		for _, layout := range idLayouts {
			if hasLayout(text, layout, ' ') && text[:3] != "000" {
				return nationalID, len(layout)
			}
		}
	case length == 4 && strings.IndexByte(" -+", separator) >= 0:
		for _, layout := range cardLayouts {
			if hasLayout(text, layout, separator) && isCard(compact(text[:len(layout)]), calledCard) {
				return cardNumber, len(layout)
			}
		}
	case !scan.IsAlnum(separator) && isCard(text[:length], calledCard):
		return cardNumber, length
	}
	return "", 0
}

// hasLayout reports whether a text begins with a layout, in which # is a digit and a space is the separator.
func hasLayout(text, layout string, separator byte) bool {
	for i := range len(layout) {
		c, want := scan.ByteAt(text, i), layout[i]
		if want == ' ' {
			want = separator
		}
		if want == '#' && !scan.IsDigit(c) || want != '#' && c != want {
			return false
		}
	}
	return !scan.IsAlnum(scan.ByteAt(text, len(layout)))
}

// isCard asks for an issuer's prefix as well as the check digit, which one number in ten passes.
func isCard(digits string, calledCard bool) bool {
	if len(digits) < 14 || len(digits) > 19 || !passesLuhn(digits) {
		return false
	}
	within := func(low, high string) bool { return low <= digits[:len(low)] && digits[:len(high)] <= high }
	switch {
	case calledCard:
		return true
	case len(digits) == 14:
		return within("36", "36") || within("38", "38") || within("300", "305")
	case len(digits) == 15:
		return within("34", "34") || within("37", "37")
	}
	return len(digits) == 16 && (within("4", "4") || within("51", "55") || within("2221", "2720") ||
		within("6011", "6011") || within("644", "659") || within("62", "62") || within("3528", "3589"))
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

// ibanCountries lists countries by the length of their IBAN.
var ibanCountries = map[int]string{
	15: "NO", 16: "BE", 18: "DK FI FO GL NL", 19: "MK SI", 20: "AT BA EE KZ LT LU XK", 21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ", 24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "PT",
	26: "IS TR", 27: "FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HU LB PL SV", 29: "BR EG PS QA UA",
	30: "JO KW MU", 31: "MT SC",
}

// ibanLength measures an IBAN, plain or in groups of four. It is 0 if there is none.
func ibanLength(text string) int {
	if len(text) < 15 || !scan.IsLetter(text[1]) || !scan.IsDigit(text[2]) || !scan.IsDigit(text[3]) {
		return 0
	}
	for count, countries := range ibanCountries {
		if !strings.Contains(countries, text[:2]) {
			continue
		}
		length := count
		if text[4] == ' ' {
			length += (count - 1) / 4
		}
		if length <= len(text) && !scan.IsAlnum(scan.ByteAt(text, length)) {
			if iban := compact(text[:length]); len(iban) == count && ibanRemainder(iban) == 1 {
				return length
			}
		}
	}
	return 0
}

func ibanRemainder(iban string) (remainder int) {
	for _, c := range []byte(iban[4:] + iban[:4]) {
		if scan.IsDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return remainder
}

// compact takes the separators out of a number.
func compact(number string) string {
	if scan.Span(number, scan.IsAlnum) == len(number) {
		return number
	}
	return string(slices.DeleteFunc([]byte(number), func(c byte) bool { return !scan.IsAlnum(c) }))
}

func countDigits(s string) (n int) {
	for i := range len(s) {
		if scan.IsDigit(s[i]) {
			n++
		}
	}
	return n
}

func (a *aliases) acquit(number string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.innocent) < maxLearned && a.byValue[number] == nil {
		a.innocent[strings.Clone(number)] = true
	}
}

func (a *aliases) isInnocent(number string) bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.innocent[number]
}
