package wire

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"wirecost/internal/store/measure"
)

// Transcript records the bytes on a link's connections, above any TLS. The zero
// value is ready; a nil one records nothing.
type Transcript struct {
	mu    sync.Mutex
	turns []*turn
}

type turn struct {
	tap      *tap
	outgoing bool
	data     []byte
}

// tap records one connection.
type tap struct {
	transcript     *Transcript
	callback, side bool
	last           *turn
	// frames is set once the connection has turned out to be HTTP/2: outgoing first.
	frames []*frameReader
}

func (l *Link) newTap(callback bool) *tap {
	if l.config.Transcript == nil {
		return nil
	}
	return &tap{transcript: l.config.Transcript, callback: callback, side: l.main != nil}
}

func (l *Link) tapConn(conn net.Conn, callback bool) net.Conn {
	if l.config.Transcript == nil {
		return conn
	}
	return &tappedConn{conn, l.newTap(callback)}
}

type tappedConn struct {
	net.Conn
	tap *tap
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.tap.record(false, p[:n])
	return n, err
}

func (c *tappedConn) Write(p []byte) (int, error) {
	c.tap.record(true, p)
	return c.Conn.Write(p)
}

func (t *tap) record(outgoing bool, data []byte) {
	if t == nil || len(data) == 0 {
		return
	}
	t.transcript.mu.Lock()
	defer t.transcript.mu.Unlock()
	if t.last == nil || t.last.outgoing != outgoing {
		t.last = &turn{tap: t, outgoing: outgoing}
		t.transcript.turns = append(t.transcript.turns, t.last)
	}
	t.last.data = append(t.last.data, data...)
}

// Take returns the turns since the last call, in the order in which they began.
func (t *Transcript) Take() []measure.Turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, said := range t.turns {
		if said.tap.frames == nil && bytes.HasPrefix(said.data, []byte(http2.ClientPreface)) {
			said.tap.frames = []*frameReader{newFrameReader(), newFrameReader()}
		}
	}
	turns := make([]measure.Turn, len(t.turns))
	for i, said := range t.turns {
		turns[i] = measure.Turn{
			Outgoing: said.outgoing, Callback: said.tap.callback, Side: said.tap.side, Size: len(said.data),
		}
		turns[i].Text, turns[i].Control = said.text()
		said.tap.last = nil
	}
	t.turns = nil
	return turns
}

func (t *turn) text() (text string, control bool) {
	switch {
	case t.tap.frames == nil:
		return string(t.data), false
	case t.outgoing:
		return t.tap.frames[0].describe(bytes.TrimPrefix(t.data, []byte(http2.ClientPreface)))
	}
	return t.tap.frames[1].describe(t.data)
}

// frameReader follows one direction of an HTTP/2 connection, whose headers
// can be read only with all that came before them.
type frameReader struct {
	pending []byte
	headers *hpack.Decoder
}

func newFrameReader() *frameReader { return &frameReader{headers: hpack.NewDecoder(4096, nil)} }

func (r *frameReader) describe(data []byte) (description string, control bool) {
	const frameHead = 9
	var text bytes.Buffer
	control = true
	r.pending = slices.Concat(r.pending, data)
	for {
		rest := bytes.NewReader(r.pending)
		frame, err := http2.NewFramer(io.Discard, rest).ReadFrame()
		if err != nil {
			return text.String(), control && text.Len() > 0 // the rest of the frame comes in a later turn
		}
		r.pending = r.pending[len(r.pending)-rest.Len():]
		fmt.Fprintf(&text, "[%v frame, %d bytes]\n", frame.Header().Type, frameHead+frame.Header().Length)
		kind := frame.Header().Type
		control = control && (kind == http2.FramePing || kind == http2.FrameWindowUpdate || kind == http2.FrameSettings)
		switch frame := frame.(type) {
		case *http2.HeadersFrame:
			fields, _ := r.headers.DecodeFull(frame.HeaderBlockFragment())
			for _, field := range fields {
				fmt.Fprintf(&text, "%s: %s\n", field.Name, field.Value)
			}
		case *http2.DataFrame:
			if len(frame.Data()) > 0 {
				fmt.Fprintf(&text, "%s\n", frame.Data())
			}
		}
	}
}
