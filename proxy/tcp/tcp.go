// Package tcp embeds Toxiproxy, for faults on real connections of any protocol.
package tcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
)

const (
	anyLoopbackPort = "127.0.0.1:0"
	maxAPIBody      = 1 << 20
)

// A Server is a Toxiproxy server whose proxies all listen on loopback.
type Server struct {
	api *toxiproxy.ApiServer
}

// NewServer makes a server with no proxies.
func NewServer() *Server {
	zerolog.SetGlobalLevel(zerolog.Disabled) // some toxics log to the global logger
	return &Server{toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())}
}

// Add starts a proxy to the upstream address, on a free port.
func (s *Server) Add(name, upstream string) (*toxiproxy.Proxy, error) {
	p := toxiproxy.NewProxy(s.api, name, anyLoopbackPort, upstream)
	return p, s.api.Collection.Add(p, true)
}

// Get returns the named proxy, or nil.
func (s *Server) Get(name string) *toxiproxy.Proxy { return s.api.Collection.Proxies()[name] }

// Close stops every proxy.
func (s *Server) Close() error { return s.api.Collection.Clear() }

// API is Toxiproxy's HTTP API.
func (s *Server) API() http.Handler {
	routes := s.api.Routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxAPIBody))
		if err == nil {
			creates := r.Method == http.MethodPost && (r.URL.Path == "/proxies" || r.URL.Path == "/populate")
			body, err = onLoopback(body, creates)
		}
		if err != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"status":400,"error":%s}`, gjson.AppendJSONString(nil, err.Error()))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		routes.ServeHTTP(w, r)
	})
}

// onLoopback checks the listen address of each proxy in a request, reading it as
// Toxiproxy will. Toxiproxy would take a missing one to mean every interface.
func onLoopback(body []byte, creates bool) ([]byte, error) {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && list != nil {
		for i := range list {
			var err error
			if list[i], err = onLoopback(list[i], creates); err != nil {
				return nil, err
			}
		}
		return json.Marshal(list)
	}
	var given struct{ Listen *string }
	if err := json.Unmarshal(body, &given); err != nil && len(body) > 0 {
		return nil, err
	}
	if given.Listen == nil && !creates {
		return body, nil
	}
	address, err := Loopback(*cmp.Or(given.Listen, new("")))
	if err != nil {
		return nil, err
	}
	// Of repeated keys, the last one counts.
	end := bytes.LastIndexByte(body, '}')
	if !bytes.Contains(body, []byte(":")) || end < 0 {
		return nil, errors.New("a proxy needs a name and an upstream")
	}
	return fmt.Appendf(body[:end:end], `,"listen":%s}`, gjson.AppendJSONString(nil, address)), nil
}

// Loopback completes an address such as "8080" or ":8080", and refuses one that other machines could reach.
func Loopback(address string) (string, error) {
	if address == "" {
		return anyLoopbackPort, nil
	}
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return "", fmt.Errorf("%q is not an address; write one such as 127.0.0.1:8080", address)
	case host == "":
		return net.JoinHostPort("127.0.0.1", port), nil
	case !IsLoopback(host):
		return "", errors.New("mishap only listens on loopback; use 127.0.0.1:" + port)
	}
	return address, nil
}

// IsLoopback reports whether a host is this machine's own, without a look-up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
