package bridge

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/server"
)

// control matches replies to requests on a client's control socket. Many goroutines use it at once.
type control struct {
	process *server.Client
	// broken is closed when no more replies can come, and cause then says why.
	broken chan struct{}
	cause  error

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan reply
}

func newControl(process *server.Client) *control {
	c := &control{process: process, broken: make(chan struct{}), waiting: map[int64]chan reply{}}
	go c.readReplies()
	return c
}

func (c *control) readReplies() {
	for {
		var next reply
		if err := c.process.Replies.Decode(&next); err != nil {
			c.cause = c.process.Lost(err)
			close(c.broken)
			return
		}
		if waiter := c.forget(next.ID); waiter != nil {
			waiter <- next
		}
	}
}

// forget returns who waits for a reply, or nil if that request has been given up.
func (c *control) forget(id int64) chan reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiter := c.waiting[id]
	delete(c.waiting, id)
	return waiter
}

// ask sends a request and waits for its reply, for a time at most.
func (c *control) ask(ctx context.Context, message request, patience time.Duration) (reply, error) {
	waiter := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	message.ID, c.waiting[c.lastID] = c.lastID, waiter
	c.mu.Unlock()
	defer c.forget(message.ID)

	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	line, _ := json.Marshal(message) // strings and numbers always marshal
	// A client that has stopped reading must not hold the caller past its deadline.
	go func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		_, _ = c.process.Requests.Write(append(line, '\n')) // readReplies notices a broken socket
	}()

	select {
	case answer := <-waiter:
		if failure := answer.Failure; failure != nil {
			return answer, &arms.Failure{Kind: failure.Kind, Status: failure.Status, Message: failure.Message}
		}
		return answer, nil
	case <-c.broken:
		return reply{}, c.cause
	case <-timeout.C:
		return reply{}, arms.Fail(arms.Timeout, nil, "the client's process did not answer in time")
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
}

func (c *control) err() error {
	select {
	case <-c.broken:
		return c.cause
	default:
		return nil
	}
}
