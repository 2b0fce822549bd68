package http

import (
	"cmp"
	"encoding/json"
	"sync/atomic"

	"wirecost/arms"
	"wirecost/arms/http/server"
	"wirecost/arms/jobs"
	"wirecost/arms/jsonrpc"
)

var jsonHeaders = []arms.Header{{Name: "Content-Type", Value: "application/json"}}

type client struct {
	config arms.Config
	// post sends a request and passes on each message of the reply.
	post   func(op *arms.Op, body []byte, each func([]byte) error) error
	lastID atomic.Int64
}

func connect(_ *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
	if config.SDKClient {
		return &client{config: config, post: standardPost(link)}, nil
	}
	return &client{config: config, post: func(op *arms.Op, body []byte, each func([]byte) error) error {
		_, err := link.Do(op, &arms.Request{Headers: jsonHeaders, Body: body}, each)
		return err
	}}, nil
}

func (c *client) Info() arms.Info { return arms.Info{Revision: "2.0"} }
func (c *client) Close() error    { return nil }

// End implements arms.StepClient. There is no session, so nothing is sent.
func (c *client) End(*arms.Op) error { return nil }

// Check implements arms.StepClient. JSON-RPC has no list of methods to hold a call against.
func (c *client) Check(call *arms.Call) (warning string, err error) {
	return "", checkMethod(c.config.With(call).Call)
}

func (c *client) Call(op *arms.Op) (arms.Update, error) {
	update := arms.Update{State: arms.Completed}
	config := c.config.With(op.Call)
	method, params := cmp.Or(config.Call, arms.WorkCall), config.Arguments(op.Job)
	// The built-in server's result is its text whatever the input, so that it counts as in the other protocols.
	if config.Call == "" && (config.Input == nil || !config.Foreign) {
		err := call(c, op, method, params, func(result server.Result, _ []byte) error {
			update.Result = result.Text
			return arms.ErrDone
		})
		return update, err
	}
	// Someone else's method may return anything, so its JSON is the result.
	err := call(c, op, method, params, func(result json.RawMessage, _ []byte) error {
		update.Result = string(result)
		return arms.ErrDone
	})
	return update, err
}

func (c *client) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	return c.askStatus(op, "start", jobs.Order{Job: op.Job, Webhook: hook})
}

func (c *client) Status(op *arms.Op, jobID string) (arms.Update, error) {
	return c.askStatus(op, "status", jobs.Ref{Job: jobID})
}

func (c *client) askStatus(op *arms.Op, method string, arguments any) (update arms.Update, err error) {
	params, _ := json.Marshal(arguments) // strings and numbers always marshal
	err = call(c, op, method, params, func(status jobs.Status, message []byte) (err error) {
		update, err = status.Update(message)
		return cmp.Or(err, arms.ErrDone)
	})
	return update, err
}

func (c *client) Stream(op *arms.Op, emit func(arms.Update)) error {
	return call(c, op, "stream", c.config.With(op.Call).Arguments(op.Job),
		func(status jobs.Status, message []byte) error {
			update, err := status.Update(message)
			if err != nil {
				return err
			}
			emit(update)
			if update.State == arms.Completed {
				return arms.ErrDone
			}
			return nil
		})
}

func (c *client) Callback(body []byte) (arms.Update, error) { return jobs.ReadCallback(body) }

// call sends one request and passes each result to use, with the message that held it.
func call[R any](c *client, op *arms.Op, method string, params []byte, use func(R, []byte) error) error {
	id := c.lastID.Add(1)
	answered := false
	err := c.post(op, jsonrpc.Request(id, method, params), func(data []byte) error {
		message, err := jsonrpc.Decode[R](data, id)
		if err != nil || message.Method != "" {
			return err
		}
		answered = true
		return use(*message.Result, data)
	})
	if err == nil && !answered {
		return arms.Fail(arms.Malformed, nil, "a reply without a JSON-RPC result")
	}
	return err
}
