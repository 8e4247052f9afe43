package tcp

import (
	"context"
	"strings"
)

// Spoil gives the named proxy a toxic, in Toxiproxy's JSON, or with none takes
// the proxy down. End, which is never nil, undoes that.
func (s *Server) Spoil(name, toxic string) (end func() error, err error) {
	p := s.Get(name)
	if toxic == "" {
		p.Stop()
		return p.Start, nil
	}
	added, err := p.Toxics.AddToxicJson(strings.NewReader(toxic))
	if err != nil {
		return func() error { return nil }, err
	}
	return func() error { return p.Toxics.RemoveToxic(context.Background(), added.Name) }, nil
}
