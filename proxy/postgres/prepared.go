package postgres

import (
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mishap-dev/mishap/tape/statement"
)

// A prepared is a statement that awaits its parameters.
type prepared struct {
	*statement.Statement
	types []uint32 // of its parameters, as far as the agent or the server has said
}

func (p *prepared) learnTypes(m message) {
	var description pgproto3.ParameterDescription
	if p != nil && description.Decode(m.body()) == nil {
		p.types = description.ParameterOIDs
	}
}

// note follows the statements and portals of the extended protocol, and returns the statement that
// a message asks about, if any. It overlooks a broken message, which the server will refuse.
func (s *session) note(m message) (described *prepared) {
	var (
		parse    pgproto3.Parse
		bind     pgproto3.Bind
		describe pgproto3.Describe
		closing  pgproto3.Close
	)
	const aStatement = 'S'
	switch kind, body := m.kind(), m.body(); {
	case kind == parseMessage && parse.Decode(body) == nil:
		parsed := append(s.Database.parse(parse.Query), new(statement.Statement))
		s.prepared[parse.Name] = &prepared{parsed[0], parse.ParameterOIDs}
	case kind == bindMessage && bind.Decode(body) == nil:
		delete(s.portals, bind.DestinationPortal)
		if p := s.prepared[bind.PreparedStatement]; p != nil {
			s.portals[bind.DestinationPortal] = s.resolve(p.bound(&bind))
		}
	case kind == describeMessage && describe.Decode(body) == nil && describe.ObjectType == aStatement:
		return s.prepared[describe.Name]
	case kind == closeMessage && closing.Decode(body) == nil && closing.ObjectType == aStatement:
		delete(s.prepared, closing.Name)
	}
	return nil
}

func (p *prepared) bound(bind *pgproto3.Bind) *execution {
	e := &execution{Statement: p.Statement}
	if len(p.Values) == 0 {
		return e
	}
	types := append(slices.Clone(p.types), make([]uint32, len(bind.Parameters))...)
	for i, data := range bind.Parameters {
		var format int16
		if formats := bind.ParameterFormatCodes; len(formats) > 0 {
			format = formats[min(i, len(formats)-1)]
		}
		e.parameters = append(e.parameters, decode(types[i], format, data))
	}
	return e
}

// portal returns what a portal runs. That happens once: a later Execute only fetches more rows.
func (s *session) portal(name string) *execution {
	e := s.portals[name]
	if delete(s.portals, name); e == nil {
		return &execution{Statement: new(statement.Statement)}
	}
	return e
}

// resolve turns SQL's EXECUTE into the statement that it names.
func (s *session) resolve(e *execution) *execution {
	if e.Kind != statement.Execute || s.prepared[e.Target] == nil {
		return e
	}
	named := &execution{Statement: s.prepared[e.Target].Statement}
	for _, v := range e.Values {
		named.parameters = append(named.parameters, e.valueOf(v))
	}
	return named
}
