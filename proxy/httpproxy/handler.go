package httpproxy

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Handler serves the link over a socket, as the service at origin, of which
// only the scheme and host count. With a nil origin it is a forward proxy: each
// request carries its absolute URL.
func (l Link) Handler(origin *url.URL) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := *r.URL
		if origin != nil {
			target.Scheme, target.Host = origin.Scheme, origin.Host
		}
		d, err := l.carry(r, &target, r.Header)
		if err == nil {
			err = deliver(w, d)
		}
		switch {
		case err == nil:
		case errors.Is(err, errors.ErrUnsupported):
			http.Error(w, err.Error(), http.StatusNotImplemented)
		case errors.Is(err, errUseHTTP):
			http.Error(w, err.Error(), http.StatusUpgradeRequired)
		case errors.Is(err, errTooLarge):
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		case errors.Is(err, proxy.ErrSevered):
			select {
			case <-l.Closed():
			case <-r.Context().Done():
			}
			fallthrough
		default:
			resetConnection(w)
		}
	})
}

func deliver(w http.ResponseWriter, d proxy.Delivery) error {
	defer d.HangUp()
	header := w.Header()
	header["Content-Type"] = nil // no sniffing
	for name, values := range d.Head().Header {
		if !isTransport(name) {
			header[name] = values
		}
	}
	var data []byte
	var err error
	if d.Ready() {
		data, err = d.Next() // most bodies can leave in one packet with their headers
	}
	if d.Whole() && len(data) > 0 && !wire.IsEventStream(header) {
		header["Content-Length"] = []string{strconv.Itoa(len(data))}
	}
	w.WriteHeader(d.Head().Status)

	flusher := http.NewResponseController(w)
	for ; err == nil; data, err = d.Next() {
		if _, err := w.Write(data); err != nil && len(data) > 0 {
			return err
		}
		// Chunks keep their boundaries; only the last one waits for the end of the handler.
		if !d.Whole() {
			if err := flusher.Flush(); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// resetConnection drops the connection with a TCP reset, or aborts the stream on HTTP/2.
func resetConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	for {
		wrapper, ok := conn.(interface{ NetConn() net.Conn })
		if !ok {
			break
		}
		conn = wrapper.NetConn()
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // a plain close still breaks the reply
	}
	_ = conn.Close()
}
