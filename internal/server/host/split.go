package host

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// splitByVersion shares one port between an HTTP/1 server and an HTTP/2 server,
// so that an arm has one address for relays, gateways and Services.
func splitByVersion(listener net.Listener) (http1, http2 net.Listener) {
	closed := make(chan struct{})
	closeAll := sync.OnceValue(func() error {
		close(closed)
		return listener.Close()
	})
	first := &branch{listener.Addr(), make(chan net.Conn), closed, closeAll}
	second := &branch{listener.Addr(), make(chan net.Conn), closed, closeAll}
	go func() {
		for conn, err := listener.Accept(); !errors.Is(err, net.ErrClosed); conn, err = listener.Accept() {
			if err == nil {
				go route(conn, first, second)
			} else {
				time.Sleep(10 * time.Millisecond) // out of descriptors: net/http would wait and go on too
			}
		}
	}()
	return first, second
}

// route reads the method that a connection opens with. HTTP/2's preface has PRI.
func route(conn net.Conn, http1, http2 *branch) {
	opening := make([]byte, len("PRI "))
	if _, err := io.ReadFull(conn, opening); err != nil {
		_ = conn.Close()
		return
	}
	target := http1
	if string(opening) == "PRI " {
		target = http2
	}
	select {
	case target.conns <- &replayConn{conn, io.MultiReader(bytes.NewReader(opening), conn)}:
	case <-target.closed:
		_ = conn.Close()
	}
}

type branch struct {
	addr     net.Addr
	conns    chan net.Conn
	closed   chan struct{}
	closeAll func() error
}

func (b *branch) Accept() (net.Conn, error) {
	select {
	case conn := <-b.conns:
		return conn, nil
	case <-b.closed:
		return nil, net.ErrClosed
	}
}

func (b *branch) Addr() net.Addr { return b.addr }
func (b *branch) Close() error   { return b.closeAll() }

type replayConn struct {
	net.Conn
	reader io.Reader
}

func (c *replayConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
