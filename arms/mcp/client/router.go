package client

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"wirecost/arms"
)

// router serves the transports on which all replies share one channel. It
// hands each incoming message to the request that waits for it.
type router struct {
	// alive ends with the channel, and its cause tells why.
	alive context.Context
	end   context.CancelCauseFunc

	mu      sync.Mutex
	waiting map[int64]*waiter
	lastID  int64
	// notified is set once a notification has been sent.
	notified bool
	// unmatched is the latest text that was for no request. A request that times out shows it.
	unmatched arrival
}

// waiter is a request that waits for its reply.
type waiter struct {
	id    int64
	since time.Time
	// queue is guarded by the router's mutex. It has no limit, so that one slow request delays no other.
	queue []arrival
	ready chan struct{}
}

type arrival struct {
	message []byte
	at      time.Time
}

func newRouter() *router {
	r := &router{waiting: map[int64]*waiter{}}
	r.alive, r.end = context.WithCancelCause(context.Background())
	return r
}

// expect must come before a request is sent, and forget after it has ended.
func (r *router) expect(id int64) *waiter {
	w := &waiter{id: id, since: time.Now(), ready: make(chan struct{}, 1)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if id == 0 {
		r.notified = true
	} else {
		r.waiting[id], r.lastID = w, max(r.lastID, id)
	}
	return w
}

func (r *router) forget(w *waiter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.waiting, w.id)
}

// route passes a message to the request that waits for it, if there is one.
func (r *router) route(head envelope, message arrival) {
	key := head.ID
	if head.Method == progressMethod {
		key = head.Params.Token
	} else if head.Method != "" {
		return
	}
	id, _ := strconv.ParseInt(string(key), 10, 64) // what is no number becomes zero, which no request has

	r.mu.Lock()
	defer r.mu.Unlock()
	if head.Method == "" && (id < 1 || id > r.lastID) {
		// Some servers reply to notifications. Until one has been sent, though,
		// a reply with a wrong id can only be meant for the oldest request.
		if r.notified || len(r.waiting) == 0 {
			r.unmatched = message
			return
		}
		id = slices.Min(slices.Collect(maps.Keys(r.waiting)))
	}
	w := r.waiting[id]
	if w == nil {
		return
	}
	if head.Method == "" {
		delete(r.waiting, id)
	}
	w.queue = append(w.queue, message)
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// skip notes text that is no message.
func (r *router) skip(text arrival) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unmatched = text
}

// await passes a request's messages to each, until each returns an error or arms.ErrDone.
func (r *router) await(ctx context.Context, op *arms.Op, w *waiter, each func([]byte) error) error {
	for w.id != 0 {
		var stopped error
		select {
		case <-w.ready:
		case <-ctx.Done():
			stopped = r.explain(w, ContextError(ctx))
		case <-r.alive.Done():
			stopped = context.Cause(r.alive)
		}
		r.mu.Lock()
		queue := w.queue
		w.queue = nil
		r.mu.Unlock()
		for _, next := range queue {
			op.Arrived = next.at
			if err := each(next.message); errors.Is(err, arms.ErrDone) {
				return nil
			} else if err != nil {
				return err
			}
		}
		if stopped != nil {
			return stopped
		}
	}
	return nil
}

// explain adds to a timeout what the server sent in place of the reply.
func (r *router) explain(w *waiter, err error) error {
	r.mu.Lock()
	last := r.unmatched
	r.mu.Unlock()
	if arms.FailureIn(err).Kind != arms.Timeout || last.at.Before(w.since) {
		return err
	}
	var reply struct{ ID, Result json.RawMessage }
	if json.Unmarshal(last.message, &reply) == nil && reply.Result != nil && reply.ID != nil {
		return arms.Fail(arms.WrongID, last.message,
			"request %d got no reply, but one came with the id %s", w.id, reply.ID)
	}
	return arms.Fail(arms.Timeout, last.message, "no result before the deadline; the server's last other output")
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
