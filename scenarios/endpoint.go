package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
)

// spareNames is how many look-alike names, beyond one for each of the model's tools, are still taken for endpoints.
const spareNames = 4

// An address is a place's name in parts, so that the ids among them can be left out.
type address struct {
	// kind is all that sets it apart besides its name.
	kind  string
	parts []string
	// fields are those of the request's body, and tools are the model's that led to it.
	fields string
	tools  []string
}

// endpoints names what each place of the path goes to. Places that differ only in an id have the same name.
func (p *Path) endpoints() []string {
	addresses := make([]address, len(p.places))
	var tools []string
	arguments := map[string]bool{}
	for i, place := range p.places {
		if calls := p.issued[i]; calls != nil {
			tools, arguments = nil, map[string]bool{}
			for _, call := range calls {
				tools = append(tools, call.Name)
				addValues(arguments, gjson.Parse(call.Arguments))
			}
		}
		a := addressOf(place)
		a.tools = tools
		for n, part := range a.parts {
			if n > 0 && arguments[part] {
				a.parts[n] = "*"
			}
		}
		a.parts = slices.Compact(a.parts) // an argument may be a path of any depth
		addresses[i] = a
	}
	foldFamilies(addresses)
	names := make([]string, len(addresses))
	for i, a := range addresses {
		names[i] = a.kind + " " + strings.Join(a.parts, "/")
	}
	return names
}

func addressOf(place fault.Place) address {
	if point := place.Point; point != nil {
		a := address{kind: fmt.Sprint(point.Site, " ", point.Edit)}
		if point.File == "" && place.Plays(fault.OnCommit) {
			a.kind += point.Name // tables, whose names hold no ids
		} else {
			a.parts = segments(classify.RouteName("", strings.ReplaceAll(point.Name, " ", "/")))
		}
		return a
	}
	r := place.Request
	if r.Peer == event.Model {
		return address{kind: fmt.Sprintln(place.Provider(), r.Name, r.Aside, r.Stream)}
	}
	method, path, isPath := strings.Cut(r.Route(), " /")
	a := address{kind: fmt.Sprintln(r.Resource, method, r.Operation, r.Class, r.Key != "")}
	if isPath {
		a.parts = segments(path)
		for _, field := range gjson.GetBytes(r.Body, "@keys").Array() {
			a.fields += field.Str + " "
		}
	}
	return a
}

func segments(path string) []string { return strings.Split(strings.Trim(path, " /"), "/") }

// addValues adds each string in a JSON value, as the segments that it would make of a path.
func addValues(set map[string]bool, value gjson.Result) {
	if value.Type == gjson.String {
		for _, segment := range segments(value.Str) {
			set[segment] = true
		}
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(_, inner gjson.Result) bool {
			addValues(set, inner)
			return true
		})
	}
}

// foldFamilies finds the ids that look like words and that the model did not give, as in a
// loop over /users/ann, /users/bob and so on: more names differ in one part than its tools explain.
func foldFamilies(addresses []address) {
	type family struct {
		names, tools map[string]bool
		members      []*string
	}
	families := map[string]*family{}
	for _, a := range addresses {
		for n := 1; n < len(a.parts); n++ {
			key := fmt.Sprintln(a.kind, a.fields, a.parts[:n], a.parts[n+1:])
			if families[key] == nil {
				families[key] = &family{names: map[string]bool{}, tools: map[string]bool{}}
			}
			f := families[key]
			f.names[a.parts[n]], f.members = true, append(f.members, &a.parts[n])
			for _, tool := range a.tools {
				f.tools[tool] = true
			}
		}
	}
	for _, f := range families {
		if len(f.names) > len(f.tools)+spareNames {
			for _, part := range f.members {
				*part = "*"
			}
		}
	}
}
