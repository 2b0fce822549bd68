package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"wirecost/arms"
)

// pipeTransport shares one pair of pipes between all requests, a message a line.
// One goroutine writes, so that a server that stops reading holds no caller
// past its deadline; another reads and hands each line to its request.
type pipeTransport struct {
	link     arms.Link
	pipes    io.ReadWriteCloser
	outgoing chan []byte
	waiting  sync.Map // a request's id, as JSON text, to its *waiter

	// alive ends with the pipes, and its cause tells why.
	alive context.Context
	end   context.CancelCauseFunc
}

// waiter is a request that waits for its reply.
type waiter struct {
	arrivals chan arrival
	done     <-chan struct{}
}

type arrival struct {
	line []byte
	at   time.Time
}

func newPipeTransport(link arms.Link) *pipeTransport {
	t := &pipeTransport{link: link, pipes: link.Pipes(), outgoing: make(chan []byte)}
	t.alive, t.end = context.WithCancelCause(context.Background())
	go t.write()
	go t.read()
	return t
}

func (t *pipeTransport) send(op *arms.Op, r request, each func([]byte) error) error {
	ctx, cancel := Context(op)
	defer cancel()
	key, waiter := strconv.FormatInt(r.id, 10), &waiter{arrivals: make(chan arrival, 16), done: ctx.Done()}
	t.waiting.Store(key, waiter)
	defer t.waiting.Delete(key)

	line := slices.Concat(r.body, []byte{'\n'})
	if op.Sent.IsZero() {
		op.Sent = time.Now()
	}
	select {
	case t.outgoing <- line:
	case <-ctx.Done():
		return ContextError(ctx)
	case <-t.alive.Done():
		return context.Cause(t.alive)
	}
	traffic := arms.Traffic{RoundTrips: 1, RequestBytes: int64(len(r.body))}
	defer func() { t.link.Count(traffic) }()

	for r.id != 0 {
		message, err := t.next(ctx, waiter)
		if err != nil {
			if r.method == "tools/call" {
				go t.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + key + `}}`)
			}
			return err
		}
		op.Arrived = message.at
		traffic.ResponseBytes += int64(len(message.line))
		if r.progress != nil {
			traffic.Events++
		}
		if err := each(message.line); errors.Is(err, arms.ErrDone) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *pipeTransport) next(ctx context.Context, waiter *waiter) (arrival, error) {
	select {
	case message := <-waiter.arrivals:
		return message, nil
	case <-ctx.Done():
		return arrival{}, ContextError(ctx)
	case <-t.alive.Done():
		if len(waiter.arrivals) > 0 {
			return <-waiter.arrivals, nil
		}
		return arrival{}, context.Cause(t.alive)
	}
}

// post sends a message that nothing answers.
func (t *pipeTransport) post(message string) {
	select {
	case t.outgoing <- []byte(message + "\n"):
		t.link.Count(arms.Traffic{RequestBytes: int64(len(message))})
	case <-t.alive.Done():
	}
}

func (t *pipeTransport) write() {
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

func (t *pipeTransport) read() {
	lines := bufio.NewScanner(t.pipes)
	lines.Buffer(make([]byte, 64<<10), arms.MaxReply)
	for lines.Scan() {
		at := time.Now()
		t.deliver(arrival{line: bytes.Clone(lines.Bytes()), at: at})
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		t.end(arms.Fail(arms.TooLarge, nil, "a message of more than %d MiB", arms.MaxReply>>20))
	}
	t.end(arms.Fail(arms.Connection, nil, "the server closed its output"))
}

// deliver passes over what no request waits for, such as a log line or a late reply.
func (t *pipeTransport) deliver(message arrival) {
	var head struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params progressParams  `json:"params"`
	}
	_ = json.Unmarshal(message.line, &head) // without an id or a token, the line finds no waiter
	var key json.RawMessage
	switch head.Method {
	case "":
		key = head.ID
	case progressMethod:
		key = head.Params.Token
	case "ping":
		go t.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{}}`, encode(head.ID)))
	}
	if found, ok := t.waiting.Load(string(key)); ok {
		select {
		case found.(*waiter).arrivals <- message:
			return
		case <-found.(*waiter).done:
		}
	}
	t.link.Count(arms.Traffic{ResponseBytes: int64(len(message.line))})
}

// close leaves the pipes to the link, which owns them.
func (t *pipeTransport) close(*arms.Op, string) error {
	t.end(arms.Fail(arms.Connection, nil, "the client is closed"))
	return nil
}

// Context returns a context that ends at the operation's deadline.
func Context(op *arms.Op) (context.Context, context.CancelFunc) {
	if op.Deadline.IsZero() {
		return context.WithCancel(op.Context)
	}
	return context.WithDeadline(op.Context, op.Deadline)
}

// ContextError says why such a context has ended: a deadline is a failure, and an interruption is not.
func ContextError(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return arms.Fail(arms.Timeout, nil, "no result before the deadline")
	}
	return ctx.Err()
}
