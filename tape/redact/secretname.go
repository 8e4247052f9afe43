package redact

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// secrecy is what a name says about its value.
type secrecy int

const (
	public secrecy = iota
	// keyLike names hold a credential as variables and headers, but data in a body: "key", "order_key".
	keyLike
	// tokenLike names hold a credential if the value looks like one: a "token" may be a model's word.
	tokenLike
	secret
)

var secrecyByEnding = []struct {
	secrecy secrecy
	endings []string
}{
	{public, []string{
		"pagetoken", "nexttoken", "prevtoken", "previoustoken", "paginationtoken", "continuationtoken",
		"continuetoken", "cursortoken", "synctoken", "resumetoken", "resumptiontoken", "scrolltoken", "deltatoken",
		"skiptoken", "progresstoken", "idempotencytoken", "requesttoken", "fencingtoken", "leasetoken",
		"stoptoken", "pertoken", "maxtoken", "firsttoken", "idempotencykey", "idempotentkey", "dedupkey",
		"dedupekey", "deduplicationkey", "publickey", "cachekey", "sortkey", "partitionkey", "objectkey",
		"projectkey", "issuekey", "websocketkey", "surrogatekey", "allowcredentials", "oauth",
	}},
	{secret, []string{
		"apikey", "secretkey", "privatekey", "accesskey", "authkey", "signingkey", "encryptionkey",
		"subscriptionkey", "masterkey", "accountkey", "secret", "password", "passwd", "passphrase", "accesstoken",
		"refreshtoken", "idtoken", "authtoken", "apitoken", "sessiontoken", "securitytoken", "bearertoken",
		"clientassertion", "secretstring",
	}},
	{tokenLike, []string{"token", "authorization", "auth", "credential", "credentials", "jwt", "cookie"}},
	{keyLike, []string{"key", "signature"}},
}

func secrecyOf(name string) secrecy {
	if name == "" || !strings.ContainsRune("dehlnsgty", rune(name[len(name)-1]|0x20)) {
		return public
	}
	var buffer [32]byte
	folded := scan.View(scan.Fold(buffer[:0], name))
	if len(folded) < 3 {
		return public
	}
	// Nearly every name is turned away here.
	switch folded[len(folded)-3:] {
	case "key", "ken", "ret", "ord", "swd", "ase", "ion", "ing", "uth", "ial", "als", "jwt", "kie", "ure":
	default:
		return public
	}
	for _, group := range secrecyByEnding {
		if scan.HasSuffix(folded, group.endings) {
			return group.secrecy
		}
	}
	return public
}

// SecretName reports whether a variable is named like a key, a token or a secret.
func SecretName(variable string) bool {
	words := strings.FieldsFunc(strings.ToUpper(variable), func(c rune) bool {
		return c == '_' || c == '-' || c == '.'
	})
	if len(words) == 0 || slices.Contains(settingWords, words[len(words)-1]) || slices.Contains(switchWords, words[0]) {
		return false
	}
	if last := words[len(words)-1]; len(words) > 1 &&
		(last == "PASS" || last == "PWD" || last == "PAT" || last == "KEYS") {
		return true
	}
	// What follows the telling word may be a qualifier: OPENAI_API_KEY_2, SECRET_KEY_BASE, GITHUB_TOKEN_PROD.
	for n := len(words); n > 0; n-- {
		s := secrecyOf(strings.Join(words[:n], ""))
		if s == secret || s != public && (n == len(words) || n > 1 && words[n-1] == "TOKEN") {
			return !scan.HasSuffix(words[n-1], []string{"MONKEY", "TURKEY", "HOTKEY"})
		}
	}
	return false
}

var (
	// settingWords end the name of a setting that is about a secret, and is none.
	settingWords = []string{
		"FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "NAME", "ARN", "HEADER", "PREFIX", "TYPE", "MODE",
		"HELPER", "COMMAND", "CMD", "ENV", "VAR", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "SECONDS", "MINUTES",
		"MS", "LIMIT", "BUDGET", "COUNT", "LENGTH", "SIZE", "PRICE", "COST", "ENABLED", "REQUIRED", "STORE",
		"PROVIDER", "REGION", "VERSION", "SCOPE", "SOCK",
	}
	switchWords = []string{"MAX", "MIN", "USE", "ENABLE", "DISABLE", "SKIP", "REQUIRE"}
)

// isStandard reports whether a value is a setting or a well-known dummy, which
// would hit ordinary words if it were looked for everywhere.
func isStandard(value string) bool {
	return len(value) <= 16 && slices.Contains(standardValues, strings.ToLower(value))
}

var standardValues = []string{
	"", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "include", "same-origin", "password",
	"postgres", "changeme", "placeholder", "redacted", "[redacted]", "filtered", "required", "optional",
	"disabled", "undefined", "anonymous", "localhost", "not-needed", "not-used", "anything", "whatever",
	"lm-studio",
}

// looksRandom reports whether a value could be a generated credential, and is no word or phrase.
func looksRandom(value string) bool {
	if len(value) < minSecret || strings.ContainsAny(value, " \n") {
		return false
	}
	hasLetter := strings.ContainsFunc(value, func(c rune) bool { return c > '9' })
	return len(value) >= 16 || strings.ContainsAny(value, "0123456789") && hasLetter
}

// MayHoldToken reports whether a field of this name may hold a credential.
func MayHoldToken(name string) bool { return secrecyOf(name) >= tokenLike }
