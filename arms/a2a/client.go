package a2a

import (
	"encoding/json"
	"sync"

	"wirecost/arms"
)

// binding carries requests to an agent and passes each reply or event to a reader.
type binding interface {
	send(op *arms.Op, how delivery, read reader) error
	getTask(op *arms.Op, id string, read reader) error
	close() error
}

// reader gets an event and, if that is text, the message that it came in.
type reader func(e *event, message []byte) error

// delivery says how the result is to come. The zero value waits for it.
type delivery struct {
	stream, atOnce bool
	hook           *arms.Webhook
}

// client gives every binding, the official client's too, the same reading of replies.
type client struct {
	info    arms.Info
	binding binding

	mu sync.Mutex
	// pushed holds the unfinished tasks whose callbacks have brought an artifact.
	pushed map[string]*story
}

func (c *client) Info() arms.Info { return c.info }
func (c *client) Close() error    { return c.binding.close() }

func (c *client) Call(op *arms.Op) (arms.Update, error) {
	update, err := single(&story{}, func(read reader) error { return c.binding.send(op, delivery{}, read) })
	if err == nil && update.State != arms.Completed {
		return arms.Update{}, arms.Fail(arms.Malformed, nil, "a blocking call returned before its task had ended; try mode: polling")
	}
	return update, err
}

func (c *client) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	return single(&story{}, func(read reader) error { return c.binding.send(op, delivery{atOnce: true, hook: hook}, read) })
}

func (c *client) Status(op *arms.Op, jobID string) (arms.Update, error) {
	return single(&story{taskID: jobID}, func(read reader) error { return c.binding.getTask(op, jobID, read) })
}

// single reads the reply to a request that has just one.
func single(so *story, request func(reader) error) (update arms.Update, err error) {
	err = request(func(e *event, message []byte) (err error) {
		if update, err = so.next(e, message); err != nil {
			return err
		}
		return arms.ErrDone
	})
	if err == nil && update.State == "" {
		err = arms.Fail(arms.Malformed, nil, "a reply without a task or a message")
	}
	return update, err
}

func (c *client) Stream(op *arms.Op, emit func(arms.Update)) error {
	var so story
	completed := false
	err := c.binding.send(op, delivery{stream: true}, func(e *event, message []byte) error {
		update, err := so.next(e, message)
		if err != nil {
			return err
		}
		emit(update)
		if completed = update.State == arms.Completed; completed {
			return arms.ErrDone
		}
		return nil
	})
	if err == nil && !completed {
		return arms.Fail(arms.Truncated, nil, "the stream ended before its task did")
	}
	return err
}

func (c *client) Callback(body []byte) (arms.Update, error) {
	var posted event
	if err := json.Unmarshal(body, &posted); err != nil {
		return arms.Update{}, arms.Fail(arms.Malformed, body, "not an A2A notification (%v)", err)
	}
	id := posted.unwrap().task()

	c.mu.Lock()
	defer c.mu.Unlock()
	so := c.pushed[id]
	if so == nil {
		so = &story{}
	}
	update, err := so.next(&posted, body)
	if err != nil || update.State == arms.Completed {
		delete(c.pushed, id)
	} else if so.hasResult {
		c.pushed[id] = so
	}
	return update, err
}
