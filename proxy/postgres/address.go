package postgres

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// An Address is a database, as an agent is told of it: a URL in any driver's dialect, libpq's keywords, or in parts.
type Address struct {
	scheme string // empty for keywords
	// settings are under libpq's names, with any others that the text has.
	settings map[string]string
	// inherited are those that PGHOST and the like add.
	inherited map[string]string
	// parts has the variable of each setting, if the address came in several.
	parts map[string]string
}

var (
	urlForm = regexp.MustCompile(
		`^((?:jdbc:)?postgres(?:ql)?(?:\+\w+)?)://(?:([^:/?]*)(?::([^/]*))?@)?([^/?@]*)(?:/([^?]*))?(?:\?(.*))?$`)
	keyword = regexp.MustCompile(`^\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|([^\s';]+))`)
	escaped = regexp.MustCompile(`\\(.)`)
)

// connectionKeys are the settings that say how the server is reached, each with the variable that may give it.
var connectionKeys = map[string]string{
	"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD", "dbname": "PGDATABASE",
	"passfile": "PGPASSFILE", "sslmode": "PGSSLMODE", "sslrootcert": "PGSSLROOTCERT", "sslcert": "PGSSLCERT",
	"sslkey": "PGSSLKEY", "sslpassword": "", "sslnegotiation": "PGSSLNEGOTIATION", "channel_binding": "PGCHANNELBINDING",
}

// Parse reports false if the text names no PostgreSQL database. Env fills in what it leaves out.
func Parse(text string, env map[string]string) (Address, bool) {
	a := Address{settings: map[string]string{}}
	if text = strings.TrimSpace(text); !a.readURL(text) && !a.readKeywords(text) {
		return Address{}, false
	}
	maps.DeleteFunc(a.settings, func(_, value string) bool { return value == "" })
	a.inherit(env)
	return a, true
}

func (a *Address) inherit(env map[string]string) {
	a.inherited = map[string]string{}
	for key, variable := range connectionKeys {
		if a.settings[key] == "" && env[variable] != "" {
			a.inherited[key] = env[variable]
		}
	}
}

func (a *Address) readURL(text string) bool {
	parts := urlForm.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	var hosts, ports []string
	for place := range strings.SplitSeq(parts[4], ",") {
		host, port, err := net.SplitHostPort(place)
		if err != nil {
			host = strings.Trim(place, "[]")
		}
		hosts, ports = append(hosts, unescape(host)), append(ports, port)
	}
	a.scheme = parts[1]
	a.settings = map[string]string{
		"user": unescape(parts[2]), "password": unescape(parts[3]), "dbname": unescape(parts[5]),
		"host": strings.Join(hosts, ","), "port": strings.Trim(strings.Join(ports, ","), ","),
	}
	for pair := range strings.SplitSeq(parts[6], "&") {
		key, value, _ := strings.Cut(pair, "=")
		if a.isJDBC() {
			value = strings.ReplaceAll(value, "+", " ")
		}
		a.settings[key] = unescape(value)
	}
	return true
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (a *Address) readKeywords(text string) bool {
	for text != "" {
		parts := keyword.FindStringSubmatch(text)
		if parts == nil {
			return false
		}
		a.settings[parts[1]] = escaped.ReplaceAllString(parts[2]+parts[3], "$1")
		text = text[len(parts[0]):]
	}
	return a.settings["dbname"] != ""
}

func (a Address) isJDBC() bool { return strings.HasPrefix(a.scheme, "jdbc:") }

func (a Address) get(key string) string { return cmp.Or(a.settings[key], a.inherited[key]) }

// with returns the address with pairs of keys and values set. An empty value takes its key out.
func (a Address) with(pairs ...string) Address {
	a.settings = maps.Clone(a.settings)
	for pair := range slices.Chunk(pairs, 2) {
		if a.settings[pair[0]] = pair[1]; pair[1] == "" {
			delete(a.settings, pair[0])
		}
	}
	return a
}

// Of returns the address of another database on the same server.
func (a Address) Of(database string) Address { return a.with("dbname", database) }

// through returns the address at a relay's port. An empty password leaves the agent to bring its own.
func (a Address) through(port int, password string) Address {
	relayed := a.with("host", "127.0.0.1", "port", strconv.Itoa(port), "password", password, "user", a.get("user"))
	maps.DeleteFunc(relayed.settings, func(key, _ string) bool {
		return strings.HasPrefix(key, "ssl") ||
			slices.Contains([]string{"hostaddr", "channel_binding", "channelBinding", "require_auth", "passfile"}, key)
	})
	if a.get("sslmode") != "" { // not every driver knows this key
		relayed.settings["sslmode"] = "disable"
	}
	return relayed
}

// String is the address in the form in which it was given, with its password.
func (a Address) String() string {
	if a.scheme == "" {
		return keywords(a.settings)
	}
	rest := maps.Clone(a.settings)
	take := func(key string) string {
		defer delete(rest, key)
		return rest[key]
	}
	var user, place string
	if !a.isJDBC() && rest["user"] != "" {
		if user = escape(take("user")); rest["password"] != "" {
			user += ":" + escape(take("password"))
		}
		user += "@"
	}
	if host := rest["host"]; host != "" && !strings.ContainsAny(host, "/,") {
		place = strings.TrimSuffix(net.JoinHostPort(take("host"), take("port")), ":")
	}
	text, separator := a.scheme+"://"+user+place+"/"+escape(take("dbname")), "?"
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		text, separator = text+separator+key+"="+escape(rest[key]), "&"
	}
	return text
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func keywords(settings map[string]string) string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, key+"='"+quote.Replace(settings[key])+"'")
	}
	return strings.Join(pairs, " ")
}

// Keywords says to libpq how the server is reached. The password is apart, to be kept off command lines.
func (a Address) Keywords() (text, password string) {
	settings := map[string]string{}
	for key := range connectionKeys {
		if value := a.get(key); value != "" && key != "password" {
			settings[key] = value
		}
	}
	// These are how node-postgres, asyncpg and JDBC ask for TLS.
	ssl := a.settings["ssl"]
	if settings["sslmode"] == "no-verify" || settings["sslmode"] == "" && (ssl == "true" || ssl == "require") {
		settings["sslmode"] = "require"
	}
	return keywords(settings), a.get("password")
}

// Config is how mishap itself connects. Its error shows no password.
func (a Address) Config() (*pgconn.Config, error) {
	text, password := a.Keywords()
	config, err := pgconn.ParseConfig(text + " connect_timeout=15")
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), errors.New("its settings cannot be used"))
	}
	config.Password, config.Database = cmp.Or(password, config.Password), cmp.Or(config.Database, config.User)
	config.MaxProtocolVersion = "3.0"
	clear(config.RuntimeParams)
	return config, nil
}

// Socket is the server's host and port, or its socket file.
func (a Address) Socket() (socket string) {
	if config, err := a.Config(); err == nil {
		_, socket = pgconn.NetworkAddress(config.Host, config.Port)
	}
	return socket
}
