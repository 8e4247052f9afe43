package redact

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// minDeclared is the shortest secret that can be told from ordinary text at all.
const minDeclared = 4

// readVariables learns the secrets in a list of NAME=value. A name may come
// more than once, and all its values get one placeholder.
func (r *Redactor) readVariables() error {
	var others []string
	for _, entry := range r.environ {
		variable, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		declared := slices.ContainsFunc(r.rules.Secrets, func(s tape.Secret) bool { return s.Variable == variable })
		switch {
		case value == "":
			continue
		case declared && len(value) < minDeclared:
			const problem = "secrets: %s is too short to be told from other text; give it at least %d characters"
			return fmt.Errorf(problem, variable, minDeclared)
		case declared || SecretName(variable) && !isSetting(value):
			r.readSecret(variable, value, declared)
		}
		others = append(others, entry)
	}
	for _, entry := range others {
		// This learns the password in DATABASE_URL, a webhook's path, and the key inside a JSON credential.
		if variable, value, _ := strings.Cut(entry, "="); variable != "" {
			r.from(source(variable)).findByForm(asURL(value), 0)
		}
	}
	r.aliases.forgetUse() // so far nothing has been hidden from a tape
	return nil
}

// asURL gives a scheme to the form of address that Go's MySQL driver takes, so that its password is found.
func asURL(value string) string {
	if strings.Contains(value, "@tcp(") || strings.Contains(value, "@unix(") {
		return "mysql://" + strings.TrimPrefix(value, "mysql://")
	}
	return value
}

func (r *Redactor) readSecret(variable, value string, declared bool) {
	placeholder, recorded := r.recording.placeholderFor(variable, value)
	if event.IsPlaceholder(value) {
		r.placeholders[variable] = value
		return
	}
	a := r.aliases.add(value, variableValue, source(variable), func() string { return placeholder })
	if _, again := r.placeholders[variable]; !again {
		if !recorded {
			placeholder = a.text // two variables with one value cannot be told apart
		}
		r.placeholders[variable] = placeholder
	}
	r.variables[variable] = append(r.variables[variable], a)
	if (declared || len(value) >= minSecret && !isStandard(value)) && !r.recording.shows(value) {
		r.known.declare(value, a)
	}
}

// tellingVariables lists those that taught the redactor something. A fork need not read the others.
func (r *Redactor) tellingVariables() []string {
	return slices.DeleteFunc(slices.Clone(r.environ), func(entry string) bool {
		variable, value, _ := strings.Cut(entry, "=")
		return r.placeholders[variable] == "" && len(r.blank(nil).from(source(variable)).findByForm(asURL(value), 0)) == 0
	})
}

// isSetting reports whether a secret-looking variable holds a switch or the path of a file.
func isSetting(value string) bool {
	if len(value) <= len("false") {
		return isStandard(value) && !strings.EqualFold(value, "none")
	}
	if !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, ".") && !strings.HasSuffix(value, ".json") {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// Placeholders maps each variable that holds a secret to what stands for its value.
func (r *Redactor) Placeholders() map[string]string {
	if r == nil || len(r.placeholders) == 0 {
		return nil
	}
	return maps.Clone(r.placeholders)
}

// Used lists the variables whose value, or a part of it, has been hidden so far.
func (r *Redactor) Used() []string {
	r.aliases.mu.RLock()
	defer r.aliases.mu.RUnlock()
	var used []string
	for variable, values := range r.variables {
		if slices.ContainsFunc(values, func(a *alias) bool { return a.used.Load() }) {
			used = append(used, variable)
		}
	}
	for _, a := range r.aliases.byValue {
		if a.source.isVariable() && a.used.Load() {
			used = append(used, string(a.source))
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// Rules returns the redactor's rules, in which each declared secret has its placeholder.
func (r *Redactor) Rules() tape.Rules {
	rules := r.rules
	rules.Secrets = slices.Clone(rules.Secrets)
	for i, secret := range rules.Secrets {
		if placeholder, ok := r.placeholders[secret.Variable]; ok {
			rules.Secrets[i].Placeholder = placeholder
		}
	}
	return rules
}
