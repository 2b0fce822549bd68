package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"wirecost/arms"
)

// stdioTransport shares one pair of pipes between all requests, a message a line.
// One goroutine writes, so that a server that stops reading holds no caller
// past its deadline. Another reads, and gives each message to the router.
type stdioTransport struct {
	*router
	link     arms.Link
	owner    *Session
	pipes    io.ReadWriteCloser
	outgoing chan []byte
}

func newStdioTransport(owner *Session) *stdioTransport {
	t := &stdioTransport{router: newRouter(), link: owner.link, owner: owner, outgoing: make(chan []byte)}
	t.pipes = t.link.Pipes()
	go t.write()
	go t.read()
	return t
}

func (t *stdioTransport) send(op *arms.Op, r request, each func([]byte) error) error {
	ctx, cancel := Context(op)
	defer cancel()
	waiter := t.expect(r.id)
	defer t.forget(waiter)

	line := slices.Concat(r.body, []byte{'\n'})
	if op.Sent.IsZero() {
		op.Sent = time.Now()
	}
	// Counted first, since the answer to a question may end its call at once.
	t.link.Count(arms.Traffic{RoundTrips: 1, RequestBytes: int64(len(r.body))})
	t.link.CountFor(op, arms.Traffic{RoundTrips: 1, RequestBytes: int64(len(r.body))})
	sending := ctx
	if op.HangsUp {
		var stop context.CancelFunc
		sending, stop = context.WithDeadline(op.Context, op.SendBy())
		defer stop()
	}
	if err := t.enqueue(sending, line); err != nil {
		return err
	}
	return t.await(ctx, op, waiter, func(message []byte) error {
		received := arms.Traffic{ResponseBytes: int64(len(message))}
		if r.progress != nil {
			t.link.Count(arms.Traffic{Events: 1})
			received.Events = 1
		}
		t.link.CountFor(op, received)
		return each(message)
	})
}

func (t *stdioTransport) post(_ string, body []byte) {
	go func() {
		if t.enqueue(context.Background(), append(body, '\n')) == nil {
			t.link.Side().Count(arms.Traffic{RequestBytes: int64(len(body))})
		}
	}()
}

func (t *stdioTransport) enqueue(ctx context.Context, line []byte) error {
	select {
	case t.outgoing <- line:
		return nil
	case <-ctx.Done():
		return ContextError(ctx)
	case <-t.alive.Done():
		return context.Cause(t.alive)
	}
}

func (t *stdioTransport) write() {
	for {
		select {
		case line := <-t.outgoing:
			if _, err := t.pipes.Write(line); err != nil {
				t.end(arms.Fail(arms.Connection, nil, "writing to the server: %v", err))
			}
		case <-t.alive.Done():
			return
		}
	}
}

func (t *stdioTransport) read() {
	lines := bufio.NewScanner(t.pipes)
	lines.Buffer(make([]byte, 64<<10), arms.MaxReply)
	var size int // of the latest line, with its end
	lines.Split(func(data []byte, atEOF bool) (_ int, line []byte, err error) {
		size, line, err = bufio.ScanLines(data, atEOF)
		return size, line, err
	})
	for lines.Scan() {
		at := time.Now()
		t.deliver(bytes.Clone(lines.Bytes()), size, at)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		t.end(arms.Fail(arms.TooLarge, nil, "a message of more than %d MiB", arms.MaxReply>>20))
	}
	t.end(arms.Fail(arms.Connection, nil, "the server closed its output"))
}

// deliver counts a line before it passes the line on, since that may end the operation and its window.
func (t *stdioTransport) deliver(line []byte, size int, at time.Time) {
	messages := readEnvelopes(bytes.TrimPrefix(line, []byte("\uFEFF")))
	switch traffic := (arms.Traffic{ResponseBytes: int64(len(line))}); {
	case len(messages) == 0:
		t.link.Count(arms.Traffic{StrayBytes: int64(size)})
		t.skip(arrival{line, at})
	case len(messages) == 1 && messages[0].isSide():
		t.link.Side().Count(traffic)
	default:
		t.link.Count(traffic)
	}
	for _, message := range messages {
		if message.isRequest() {
			_ = t.owner.serve(t, "", nil, message) // the server is told of an error
		} else {
			t.route(message, arrival{message.raw, at})
		}
	}
}

// lost is false because a process has one session for all its life.
func (t *stdioTransport) lost() bool { return false }

// close leaves the pipes to the link, which owns them.
func (t *stdioTransport) close(*arms.Op, string) error {
	t.end(errClosed)
	return nil
}
