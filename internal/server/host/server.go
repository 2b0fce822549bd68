package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/workloads"
)

// Running is a built-in server that is running in this process.
type Running struct {
	// Address is HOST:PORT, or empty for a server on pipes.
	Address string

	worker  *workloads.Worker
	ended   chan error
	closers []func() error
}

// serveFunc makes a protocol's server.
type serveFunc = func(arms.Host) (*arms.Server, error)

// Start makes a server and lets it listen, or speak on input and output.
func Start(serve serveFunc, config Config, input io.ReadCloser, output io.WriteCloser) (*Running, error) {
	serverTLS, clientTLS, err := config.TLS.Configs()
	if err != nil {
		return nil, err
	}
	server := &Running{worker: &workloads.Worker{Handicap: config.Handicap}, ended: make(chan error, 2)}
	host := arms.Host{
		Options:      config.Options,
		Worker:       server.worker,
		Callbacks:    callbackClient(clientTLS),
		Dir:          config.Dir,
		Backend:      config.Backend,
		TLS:          config.TLS != nil,
		Token:        config.Token,
		RequireToken: config.RequireToken,
	}
	made, err := serve(host)
	if err != nil {
		return nil, err
	}
	server.onClose(func() error { host.Callbacks.CloseIdleConnections(); return nil })
	if made.Close != nil {
		server.onClose(made.Close)
	}

	if made.Pipes != nil {
		ctx, cancel := context.WithCancel(context.Background())
		server.onClose(func() error { cancel(); return nil })
		go func() { server.ended <- made.Pipes(ctx, input, output) }()
		return server, nil
	}
	listener, err := net.Listen("tcp", cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	server.Address = listener.Addr().String()
	if serverTLS != nil {
		listener = tls.NewListener(listener, serverTLS)
	}
	server.listen(listener, made, host)
	return server, nil
}

func (s *Running) listen(listener net.Listener, made *arms.Server, host arms.Host) {
	if made.HTTP2 != nil {
		var http2 net.Listener
		listener, http2 = splitByVersion(listener)
		go func() { s.ended <- made.HTTP2(http2) }()
	}
	web := &http.Server{Handler: made.Handler, Protocols: new(http.Protocols)}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetHTTP2(true)
	web.Protocols.SetUnencryptedHTTP2(true)
	if host.RequireToken {
		web.Handler = requireToken(host, made.Handler)
	}
	s.onClose(web.Close)
	go func() { s.ended <- web.Serve(listener) }()
}

func (s *Running) onClose(release func() error) { s.closers = append(s.closers, release) }

// Close stops the server at once.
func (s *Running) Close() error {
	var errs []error
	for _, release := range slices.Backward(s.closers) {
		errs = append(errs, release())
	}
	return errors.Join(errs...)
}

func requireToken(host arms.Host, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if (ok && host.Accepts(token)) || strings.HasPrefix(r.URL.Path, "/.well-known/") {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "a valid bearer token is required", http.StatusUnauthorized)
	})
}

// callbackClient keeps its connections: with the default of two idle ones for
// each host, push under load would measure dialling.
func callbackClient(clientTLS *tls.Config) *http.Client {
	return &http.Client{
		Timeout:   30 * time.Second,
		Transport: &http.Transport{MaxIdleConnsPerHost: 4096, TLSClientConfig: clientTLS},
	}
}
