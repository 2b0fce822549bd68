package wire

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/drive/rawio"
)

// A relay lets a client in another process use a link. It passes bytes on without
// reading them, so it counts wire bytes and connections, and TLS passes through.

// RelayToServer returns a loopback address that leads to a server's HOST:PORT, with the link's delay.
func (l *Link) RelayToServer(server string) (address string, err error) {
	if l.config.RTT > 0 {
		if server, err = l.startDelayRelay("127.0.0.1:0", server); err != nil {
			return "", err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go l.relayEach(listener, server, func(client, server net.Conn) {
		l.meter.dials.Add(1)
		l.join(client, server, false)
	})
	return listener.Addr().String(), nil
}

// RelayCallbacks passes callbacks on to a client's own receiver at HOST:PORT.
// It returns the URL that servers are to be told.
func (l *Link) RelayCallbacks(config ReceiverConfig, receiver string) (url string, err error) {
	listener, address, err := l.listenForCallbacks(cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil {
		return "", fmt.Errorf("cannot listen for callbacks: %w", err)
	}
	go l.relayEach(listener, receiver, func(server, client net.Conn) { l.join(client, server, true) })
	return config.url(address), nil
}

// RelayPipes joins a client's standard output and input to the server's input and output.
func (l *Link) RelayPipes(client io.ReadWriter) {
	server := l.Pipes()
	go forward(server, client)
	go forward(client, server)
}

// Reuses reports whether requests share connections, as SetReuse last said.
func (l *Link) Reuses() bool { return !l.closeEach.Load() }

// url is what servers are told of a receiver that listens on address.
func (c ReceiverConfig) url(address string) string {
	scheme := "http://"
	if c.TLS != nil {
		scheme = "https://"
	}
	_, port, _ := net.SplitHostPort(address)
	return strings.TrimSuffix(strings.ReplaceAll(cmp.Or(c.URL, scheme+address), "{{port}}", port), "/")
}

// relayEach opens a connection to target for each one that it accepts, until the link closes.
func (l *Link) relayEach(listener net.Listener, target string, pass func(accepted, dialled net.Conn)) {
	context.AfterFunc(l.ctx, func() { _ = listener.Close() })
	for l.ctx.Err() == nil {
		if accepted, err := listener.Accept(); err == nil {
			go l.relayOne(accepted, target, pass)
		} else {
			l.noteLimit(err)
			_ = clock.Pause(l.ctx, 10*time.Millisecond) // until descriptors are free again
		}
	}
}

func (l *Link) relayOne(accepted net.Conn, target string, pass func(accepted, dialled net.Conn)) {
	defer accepted.Close()
	dialled, err := (&net.Dialer{Timeout: relayDialTimeout, KeepAlive: -1}).DialContext(l.ctx, "tcp", target)
	if err != nil {
		l.noteLimit(err)
		return
	}
	defer dialled.Close()
	defer context.AfterFunc(l.ctx, func() { _, _ = accepted.Close(), dialled.Close() })()
	pass(accepted, dialled)
}

// join copies in both directions, and counts on the server's side as for any other client.
func (l *Link) join(client, server net.Conn, callback bool) {
	counted := l.tapConn(l.track(server, func() {}), callback)
	defer counted.Close()
	near := rawio.Wrap(client)
	toServer, toClient := forward, forward
	if !callback && l.relayCounts.Load() {
		toServer, toClient = counting(l.countRequest), counting(l.countResponse)
	}
	var both sync.WaitGroup
	both.Go(func() {
		toServer(counted, near)
		_ = server.(*net.TCPConn).CloseWrite()
	})
	toClient(near, counted)
	_ = client.(*net.TCPConn).CloseWrite()
	both.Wait()
}

var relayBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// forward copies until either end fails, which the client then learns from its own connection.
func forward(to io.Writer, from io.Reader) {
	buffer := relayBuffers.Get().(*[32 << 10]byte)
	defer relayBuffers.Put(buffer)
	_, _ = io.CopyBuffer(to, from, buffer[:])
}
