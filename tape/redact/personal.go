package redact

import (
	"iter"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// The kinds of personal data that stay on a tape, since agents work with them.
const (
	emailAddress  = "e-mail address"
	phoneNumber   = "phone number"
	personName    = "person's name"
	postalAddress = "postal address"
	birthDate     = "date of birth"
)

var personalFields = []struct {
	kind    string
	endings []string
}{
	{phoneNumber, []string{"phone", "phonenumber", "mobile", "msisdn"}},
	{personName, []string{
		"firstname", "lastname", "fullname", "surname", "givenname", "familyname", "customername", "holdername",
	}},
	{postalAddress, []string{
		"street", "streetaddress", "line1", "address1", "shippingaddress", "billingaddress", "homeaddress",
	}},
	{birthDate, []string{"dob", "birthdate", "dateofbirth", "birthday"}},
}

// personalData yields the kind and the value of what looks personal in a text.
func personalData(text string) iter.Seq2[string, string] {
	return func(yield func(kind, value string) bool) {
		for i := range len(text) {
			var kind, value string
			switch c := text[i]; {
			case c == '@':
				kind, value = emailAddress, emailAround(text, i, "@")
			case c == '%' && strings.HasPrefix(text[i:], "%40"):
				kind, value = emailAddress, emailAround(text, i, "%40")
			case c == '+' && !scan.IsAlnum(scan.ByteAt(text, i-1)):
				kind, value = phoneNumber, internationalNumber(text[i+1:])
			case c == ':' && scan.ByteAt(text, i-1) == '"':
				kind, value = personalField(text, i)
			}
			if value != "" && !strings.Contains(value, event.PlaceholderPrefix) && !yield(kind, value) {
				return
			}
		}
	}
}

func emailAround(text string, at int, sign string) string {
	before, after := text[max(0, at-64):at], text[at+len(sign):]
	user := before[len(before)-scan.SpanBack(before, func(c byte) bool { return scan.IsDotted(c) || c == '+' }):]
	if scan.ByteAt(text, at-len(user)-1) == '\\' && user != "" {
		user = user[1:] // the n of a line break
	}
	domain := strings.TrimRight(after[:scan.Span(after[:min(len(after), 255)], scan.IsDotted)], ".")
	ending := domain[strings.LastIndexByte(domain, '.')+1:]
	if user == "" || ending == domain || len(ending) < 2 || scan.Span(ending, scan.IsLetter) < len(ending) {
		return ""
	}
	return user + "@" + domain
}

func internationalNumber(text string) string {
	inNumber := func(c byte) bool { return scan.IsDigit(c) || strings.IndexByte(" -()", c) >= 0 }
	number := text[:scan.Span(text[:min(len(text), 24)], inNumber)]
	if digits := countDigits(number); digits < 9 || digits > 15 || !scan.IsDigit(number[0]) || number[0] == '0' {
		return ""
	}
	return compact(number)
}

// personalField reads the JSON member whose colon is at i.
func personalField(text string, i int) (kind, value string) {
	rest := text[i+1:]
	quoting := scan.Span(rest, scan.IsQuoting)
	if !strings.Contains(rest[:quoting], `"`) {
		return "", ""
	}
	rest = rest[quoting:]
	value = rest[:scan.Span(rest[:min(len(rest), 128)], func(c byte) bool { return c != '"' && c != '\\' })]
	if value == "" || strings.IndexByte(",}]", value[0]) >= 0 {
		return "", ""
	}
	var buffer [32]byte
	label := labelBefore(buffer[:0], text[:i])
	// Tools and products have a name too, but rarely two capitalised words for one.
	if first, last, _ := strings.Cut(value, " "); label == "name" && isCapitalised(first) && isCapitalised(last) {
		return personName, value
	}
	for _, field := range personalFields {
		if scan.HasSuffix(label, field.endings) {
			if field.kind == phoneNumber {
				value = compact(value)
			}
			return field.kind, value
		}
	}
	return "", ""
}

func isCapitalised(word string) bool {
	return len(word) >= 2 && scan.IsLetter(word[0]) && word[0] <= 'Z' && word[1] >= 'a' && !strings.Contains(word, " ")
}
