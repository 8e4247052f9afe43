package postgres

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
)

// hostVariable is the first of the variables that give an address in parts, such as PGHOST or DB_HOST.
var hostVariable = regexp.MustCompile(`^(PG|\w+_)(?:HOST|HOSTNAME|SERVER)$`)

// partEndings are what the variables beside it end in, by libpq's name for each setting.
var partEndings = map[string][]string{
	"port":     {"PORT"},
	"dbname":   {"DATABASE", "DB", "DBNAME", "DB_NAME", "DATABASE_NAME", "NAME"},
	"user":     {"USER", "USERNAME"},
	"password": {"PASSWORD", "PASS"},
	"sslmode":  {"SSLMODE", "SSL_MODE"},
}

// Read returns the address that a variable holds, or whose host it holds. Parts do not say which kind of
// server they name, so unless the caller knows, their names or the usual port must show PostgreSQL.
func Read(variable string, env map[string]string, known bool) (Address, bool) {
	if whole, ok := Parse(env[variable], env); ok {
		return whole, true
	}
	match := hostVariable.FindStringSubmatch(variable)
	if match == nil || env[variable] == "" {
		return Address{}, false
	}
	prefix := match[1]
	a := Address{settings: map[string]string{"host": env[variable]}, parts: map[string]string{"host": variable}}
	for key, endings := range partEndings {
		for _, ending := range endings {
			if name := prefix + ending; env[name] != "" && a.parts[key] == "" {
				a.parts[key], a.settings[key] = name, env[name]
			}
		}
	}
	// Drivers read these two by themselves, so they work though they are not set now.
	a.parts["password"] = cmp.Or(a.parts["password"], "PGPASSWORD")
	if prefix == "PG" {
		a.parts["port"] = "PGPORT"
	}
	a.inherit(env)
	named := strings.HasPrefix(prefix, "PG") || strings.Contains(prefix, "_PG_") || strings.Contains(prefix, "POSTGRES")
	// Without a variable for each, the agent could be led neither to a relay nor to a copy.
	movable := a.parts["port"] != "" && a.parts["dbname"] != ""
	return a, movable && (known || named || a.settings["port"] == "5432")
}

// Variables tell an agent of the address in the way that the variable of this name did.
func (a Address) Variables(name string) map[string]string {
	if a.parts == nil {
		return map[string]string{name: a.String()}
	}
	env := map[string]string{}
	for key, variable := range a.parts {
		env[variable] = a.settings[key]
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}
