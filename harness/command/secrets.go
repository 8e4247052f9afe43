package command

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
)

// withoutSecrets is the environment for offline runs. What the user wrote in
// Env stays, unless the tape has a placeholder for it and no live service could need it.
func withoutSecrets(own environment, header *tape.Header, o Options) (environment, error) {
	// The header's rules may be a stranger's, so they have no say in what is changed.
	var rules tape.Rules
	for _, name := range o.Secrets {
		if !slices.Contains(o.Live, name) {
			rules.Secrets = append(rules.Secrets, tape.Secret{Variable: name})
		}
	}
	redactor, err := tape.NewRedactor(rules, own.entries())
	if err != nil {
		return nil, err
	}
	env := maps.Clone(own)
	for name, value := range own {
		if !strings.HasPrefix(value, "/") && !slices.Contains(o.Live, name) {
			env[name] = redactor.Text(value) // the password in a URL, or a key under an innocent name
		}
	}
	maps.Copy(env, redactor.Placeholders())
	maps.Copy(env, o.Env)
	for name, placeholder := range header.Placeholders {
		_, declared := o.Env[name]
		isSecret := tape.SecretName(name) || slices.Contains(o.Secrets, name) ||
			declared && slices.ContainsFunc(header.Rules.Secrets, func(s tape.Secret) bool { return s.Variable == name })
		fits := isSecret && isVariable(name) && tape.IsPlaceholder(placeholder) || own[name] != "" && tape.Placeholder(own[name]) == placeholder
		if fits && (!declared || len(o.Live) == 0) {
			env[name] = placeholder
		}
	}
	// A recording shows which keys the agent had, and it may choose its provider by them.
	if !hasModelKey(header) {
		for _, name := range modelKeys {
			if env[name] == "" {
				env[name] = tape.Placeholder(name)
			}
		}
	}
	return env, nil
}

// asGiven marks each secret as the agent has it, which may not be as it was recorded.
func asGiven(secrets []tape.Secret, env environment) []tape.Secret {
	secrets = slices.Clone(secrets)
	for i, secret := range secrets {
		if value := strings.TrimSpace(env[secret.Variable]); value != "" {
			secrets[i].Placeholder = tape.Placeholder(value)
		}
	}
	return secrets
}

// redactor knows the secrets in the user's environment and commands.
func (a *agent) redactor(rules tape.Rules) (*tape.Redactor, error) {
	redactor, err := tape.NewRedactor(rules, a.own.entries())
	if err != nil {
		return nil, usage("%v", err)
	}
	redactor.Command(slices.Concat(a.Argv, a.Resume, a.Setup, a.Check))
	return redactor, nil
}

func isVariable(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !isAlphanumeric(r) })
}

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// mayRedirect reports whether a tape may have this variable pointed at mishap.
func mayRedirect(name string, env environment) bool {
	_, holdsURL := parseService(name, env[name])
	named := slices.ContainsFunc([]string{"URL", "URI", "BASE", "ENDPOINT"}, func(ending string) bool {
		return strings.HasSuffix(strings.ToUpper(name), ending)
	})
	return isVariable(name) && (holdsURL || named || slices.Contains(modelVariables, name))
}

// inert escapes whatever in a tape's URL a careless shell script could take for more than a word.
func inert(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := u.Host
	u.Host, u.Fragment = "host", "" // an IPv6 host has brackets, and the agent never sees it
	var escaped strings.Builder
	for _, b := range []byte(u.String()) {
		if isAlphanumeric(rune(b)) || strings.IndexByte("-._~/%:@?=&+,", b) >= 0 {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	if u, err = url.Parse(escaped.String()); err != nil {
		return ""
	}
	u.Host = host
	return u.String()
}
