package a2a

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/workloads"
)

// cancelTime is how long an agent gets to answer a cancellation.
const cancelTime = 5 * time.Second

// transport carries a request to an agent, and passes each event of the reply to read.
type transport interface {
	do(op *arms.Op, request *message.Request, read func(*message.Event) error) error
	close() error
}

// wireTransport is the wire client's transport, for every binding. It uses no gRPC library.
type wireTransport struct {
	*message.Endpoint
	link   arms.Link
	lastID atomic.Int64
}

func (t *wireTransport) do(op *arms.Op, request *message.Request, read func(*message.Event) error) error {
	id := t.lastID.Add(1)
	encoded, err := t.Encode(request, id)
	if err != nil {
		return err
	}
	_, err = t.link.Do(op, encoded, func(data []byte) error {
		event, err := t.Decode(request.Method, id, data)
		if err != nil {
			return err
		}
		return read(event)
	})
	return err
}

func (*wireTransport) close() error { return nil }

// client builds the same requests and reads replies in the same way over either transport.
type client struct {
	info      arms.Info
	config    arms.Config
	transport transport
	// side carries cancellations, whose traffic is counted apart.
	side transport
	// history is nil unless the arm asks for a length.
	history *int

	mu sync.Mutex
	// pushed holds the unfinished tasks whose callbacks have brought an artifact.
	pushed map[string]*message.TaskState
}

func (c *client) Info() arms.Info { return c.info }
func (c *client) Close() error    { return c.transport.close() }

// metadata holds a job's arguments other than its text.
type metadata struct {
	WorkMS int  `json:"work_ms,omitempty"`
	Steps  int  `json:"steps,omitempty"`
	Ask    bool `json:"ask,omitempty"`
}

// request returns the request that hands over a job.
func (c *client) request(method message.Method, op *arms.Op) *message.Request {
	request := &message.Request{Method: method, History: c.history}
	if talk := op.Conversation; talk != nil {
		request.ContextID, request.TaskID = talk.ID, talk.OpenJob
	}
	config, job := c.configFor(op.Call), op.Job
	switch {
	case config.Input != nil:
		request.Content = message.TextOrData(config.Arguments(job))
	case config.Options["part"] == "data":
		request.Content.Data = config.Arguments(workloads.Job{Text: job.Text})
	case config.Options["part"] == "file":
		request.Content.File = []byte(job.Text)
	default:
		request.Content.Text = new(job.Text)
	}
	if rest := (metadata{job.WorkMS, job.Steps, job.Ask}); rest != (metadata{}) {
		request.Metadata, _ = json.Marshal(rest) // numbers always marshal
	}
	return request
}

func (c *client) Call(op *arms.Op) (arms.Update, error) {
	update, err := c.single(op, c.request(message.SendMessage, op))
	if err == nil && update.State != arms.Completed {
		const early = "a blocking call returned before its task had ended; try mode: polling"
		return arms.Update{}, arms.Fail(arms.Malformed, nil, early)
	}
	return update, err
}

func (c *client) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	request := c.request(message.SendMessage, op)
	// Agents pass on the webhook's token, or its authentication, or both. The built-in ones pass on the token.
	request.AtOnce, request.Hook, request.HookAuth = true, hook, c.config.Foreign
	return c.single(op, request)
}

func (c *client) Status(op *arms.Op, jobID string) (arms.Update, error) {
	return c.single(op, &message.Request{Method: message.GetTask, TaskID: jobID, History: c.history})
}

// single sends a request whose reply is one event.
func (c *client) single(op *arms.Op, request *message.Request) (update arms.Update, err error) {
	task := message.TaskState{ID: request.TaskID, Whole: c.configFor(op.Call).WholeResult}
	waits := request.Method == message.SendMessage && !request.AtOnce
	err = c.transport.do(op, request, func(event *message.Event) (err error) {
		if update, err = apply(op, &task, event, waits); err != nil {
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
	task := message.TaskState{Whole: c.configFor(op.Call).WholeResult}
	// opening is a first message that names a task, or a task that still shows the question of
	// the turn before. It is the answer only if nothing follows it.
	var opening arms.Update
	completed, request := false, c.request(message.StreamMessage, op)
	err := c.transport.do(op, request, func(event *message.Event) error {
		first := task.ID == ""
		update, err := apply(op, &task, event, true)
		if err != nil {
			return err
		}
		stale := first && request.TaskID != "" && event.Kind == message.Task && event.State() == arms.InputRequired
		if opening = (arms.Update{}); stale || task.ID == "" && event.ID != "" {
			opening, update = update, arms.Update{}
		}
		emit(update)
		if completed = update.State == arms.Completed; completed {
			return arms.ErrDone
		}
		return nil
	})
	switch {
	case err != nil || completed:
		return err
	case opening.State == "":
		return arms.Fail(arms.Truncated, nil, "the stream ended before its task did")
	}
	emit(opening)
	return nil
}

func (c *client) Callback(body []byte) (arms.Update, error) {
	event, err := message.ReadEvent(body)
	if err != nil {
		return arms.Update{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	task := c.pushed[event.ID]
	if task == nil {
		task = &message.TaskState{Whole: c.config.WholeResult, Pushed: true}
	}
	update, err := task.Apply(event)
	if err != nil || update.State == arms.Completed {
		delete(c.pushed, event.ID)
	} else if task.HasArtifacts() {
		c.pushed[event.ID] = task
	}
	return update, err
}

// Cancel implements arms.Canceler. The agent may have ended the task meanwhile, so its reply does not matter.
func (c *client) Cancel(jobID string) {
	go func() {
		op := &arms.Op{Context: context.Background(), Deadline: time.Now().Add(cancelTime)}
		request := &message.Request{Method: message.CancelTask, TaskID: jobID}
		_ = c.side.do(op, request, func(*message.Event) error { return arms.ErrDone })
	}()
}
