package process

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// withoutSecrets is the environment for offline runs. What the user wrote in
// Env stays, unless the tape has a placeholder for it and no live service could need it.
func (a *agent) withoutSecrets(header *tape.Header) (environment, error) {
	// The header's rules may be a stranger's, so they have no say in what is changed.
	var rules tape.Rules
	for _, name := range a.Secrets {
		if !slices.Contains(a.Live, name) {
			rules.Secrets = append(rules.Secrets, tape.Secret{Variable: name})
		}
	}
	redactor, err := a.offlineRedactor(rules, header)
	if err != nil {
		return nil, err
	}
	env, placeholders := maps.Clone(a.own), redactor.Placeholders()
	// A loader leaves a variable alone that is set, so a placeholder keeps the one in .env from the agent.
	for name, value := range a.withDotenv() {
		_, isOwn := a.own[name]
		switch {
		case placeholders[name] != "" && value != "":
			if isOwn || !redactor.Shows(value) {
				env[name] = placeholders[name]
			}
		case !strings.HasPrefix(value, "/") && !slices.Contains(a.Live, name):
			// This finds the password in a URL, or a key under an innocent name.
			if redacted := redactor.Text(value); redacted != value {
				env[name] = redacted
			}
		}
	}
	maps.Copy(env, a.Env)
	for name, placeholder := range header.Placeholders {
		_, declared := a.Env[name]
		isSecret := redact.SecretName(name) || slices.Contains(a.Secrets, name) ||
			declared &&
				slices.ContainsFunc(header.Rules.Secrets, func(s tape.Secret) bool { return s.Variable == name })
		fits := isSecret && isVariable(name) && event.IsPlaceholder(placeholder)
		if fits && (!declared || len(a.Live) == 0) {
			env[name] = placeholder
		}
	}
	a.setModelKeys(env, header)
	maps.Copy(env, a.OfflineEnv)
	return env, nil
}

// asGiven marks each secret as the offline agent's calls will show it, which may not be as it was recorded.
func asGiven(secrets []tape.Secret, env environment) []tape.Secret {
	for i, secret := range secrets {
		if value := env[secret.Variable]; event.IsPlaceholder(value) {
			secrets[i].Placeholder = value
		}
	}
	return secrets
}

// withDotenv is the environment as the agent has it once it has loaded its .env file.
func (a *agent) withDotenv() environment {
	env := maps.Clone(a.dotenv.Loaded)
	maps.Copy(env, a.own)
	return env
}

func (o Options) commands() []string {
	return slices.Concat(o.Argv, o.Resume, o.Setup, o.Check, o.Verify, []string{o.Drive, o.Submit})
}

// redactor knows the secrets in the user's environment, .env files and commands.
func (a *agent) redactor(rules tape.Rules) (*redact.Redactor, error) {
	environ := slices.Concat(a.own.entries(), a.dotenv.All)
	if !a.recording {
		environ = append(environ, environment(a.OfflineEnv).entries()...)
	}
	redactor, err := redact.New(rules, environ)
	if err != nil {
		return nil, usage("%v", err)
	}
	redactor.Command(a.commands())
	return redactor, nil
}

func (a *agent) offlineRedactor(rules tape.Rules, header *tape.Header) (*redact.Redactor, error) {
	redactor, err := a.redactor(rules)
	if err != nil {
		return nil, err
	}
	return redactor.Following(header, a.recorded(header)), nil
}

// recorded lists the events that an offline run is answered from.
func (o Options) recorded(header *tape.Header) []event.Event {
	if len(header.Recording) > 0 {
		return header.Recording
	}
	return o.Events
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
