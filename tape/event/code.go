package event

import "slices"

// A Code names a kind of doubt or finding. It stays the same when the wording
// changes, so that accept entries, scripts and tests can rely on it.
type Code string

// CodeInfo is an entry in the catalogue of codes.
type CodeInfo struct {
	Name Code `json:"name"`
	// Invariant is the one that a finding breaks. A doubt has none.
	Invariant string `json:"invariant,omitempty"`
	// Subject says what the subject is, if there is one.
	Subject string `json:"subject,omitempty"`
	Meaning string `json:"meaning"`
}

var catalogue []CodeInfo

// Codes lists every code that mishap gives.
func Codes() []CodeInfo { return slices.Clone(catalogue) }

// Info returns the code's entry in the catalogue.
func (c Code) Info() (CodeInfo, bool) {
	i := slices.IndexFunc(catalogue, func(info CodeInfo) bool { return info.Name == c })
	if i < 0 {
		return CodeInfo{}, false
	}
	return catalogue[i], true
}

func doubtCode(name Code, subject, meaning string) Code {
	catalogue = append(catalogue, CodeInfo{Name: name, Subject: subject, Meaning: meaning})
	return name
}

func findingCode(name Code, invariant, subject, meaning string) Code {
	catalogue = append(catalogue, CodeInfo{Name: name, Invariant: invariant, Subject: subject, Meaning: meaning})
	return name
}
