package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wirecost/arms"
	"wirecost/arms/jobs"
)

const (
	workTool   = "work"
	startTool  = "start"
	statusTool = "status"

	// maxToolPages ends a list whose cursors never do.
	maxToolPages = 1000
)

// session is what the wire client and the official client have in common.
type session interface {
	// open agrees on a revision: the wanted one if possible, else the newest offered.
	open(op *arms.Op, wanted string) (greeting, error)
	listTools(op *arms.Op, cursor string) (names []string, next string, err error)
	// callTool returns the result's text. With progress, it asks for
	// notifications and passes on the message of each.
	callTool(op *arms.Op, tool string, arguments json.RawMessage, progress func(message string)) (string, error)
	close() error
}

// greeting is what a server says of itself at first contact.
type greeting struct {
	revision string
	tasks    bool
}

// client builds the four modes from tool calls.
type client struct {
	session session
	config  arms.Config
	info    arms.Info
}

func connect(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
	c := &client{config: config, info: arms.Info{Lacks: map[arms.Mode]string{}}}
	var result arms.Client = c
	if config.SDKClient {
		c.session = newSDKSession(link, config)
	} else {
		wire := newWireSession(link, config)
		c.session = wire
		if usesTasks(config) {
			result = &taskClient{client: c, wire: wire}
		}
	}
	if err := c.setUp(op, link); err != nil {
		_ = c.Close() // the first error is the one to tell
		return nil, err
	}
	return result, nil
}

func (c *client) setUp(op *arms.Op, link arms.Link) error {
	wanted := c.config.Options["version"]
	greeting, err := c.session.open(op, wanted)
	if err != nil {
		return err
	}
	c.info.Revision = greeting.revision
	if wanted != "" && wanted != greeting.revision {
		reason := fmt.Sprintf("the server speaks MCP %s, not %s", greeting.revision, wanted)
		if c.config.SDK == "" {
			return errors.New(reason + "; leave out version to take what it offers")
		}
		for _, mode := range arms.Modes() {
			c.info.Lacks[mode] = reason
		}
		return nil
	}

	tools := map[string]bool{}
	if err := link.Step(arms.Step{Name: "tools/list"}, func() error { return c.listTools(op, tools) }); err != nil {
		return fmt.Errorf("tools/list: %w", err)
	}
	if tool := toolName(c.config); !tools[tool] {
		return fmt.Errorf("the server has no tool %q; set call to one of %q", tool, slices.Sorted(maps.Keys(tools)))
	}
	switch {
	case usesTasks(c.config) && !greeting.tasks:
		c.info.Lacks[arms.Polling] = "the server does not offer the Tasks extension"
	case !usesTasks(c.config) && (!tools[startTool] || !tools[statusTool]):
		c.info.Lacks[arms.Polling] = "the server has no start and status tools"
	}
	if !tools[startTool] {
		c.info.Lacks[arms.Push] = "the server has no start tool"
	}
	return nil
}

func (c *client) listTools(op *arms.Op, tools map[string]bool) error {
	cursor := ""
	for range maxToolPages {
		names, next, err := c.session.listTools(op, cursor)
		for _, name := range names {
			tools[name] = true
		}
		if err != nil || next == "" {
			return err
		}
		cursor = next
	}
	return arms.Fail(arms.TooLarge, nil, "the list goes on past %d pages", maxToolPages)
}

func (c *client) Info() arms.Info { return c.info }
func (c *client) Close() error    { return c.session.close() }

func (c *client) Call(op *arms.Op) (arms.Update, error) { return c.work(op, nil) }

func (c *client) Stream(op *arms.Op, emit func(arms.Update)) error {
	last, err := c.work(op, func(message string) {
		if message == string(arms.Submitted) {
			emit(arms.Update{State: arms.Submitted})
		} else {
			emit(arms.Update{State: arms.Working})
		}
	})
	if err == nil {
		emit(last)
	}
	return err
}

func (c *client) work(op *arms.Op, progress func(string)) (arms.Update, error) {
	text, err := c.session.callTool(op, toolName(c.config), c.config.Arguments(op.Job), progress)
	if err != nil {
		return arms.Update{}, err
	}
	return arms.Update{State: arms.Completed, Result: text}, nil
}

func (c *client) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	return c.callJobTool(op, startTool, encode(jobs.Order{Job: op.Job, Webhook: hook}))
}

func (c *client) Status(op *arms.Op, jobID string) (arms.Update, error) {
	update, err := c.callJobTool(op, statusTool, encode(jobs.Ref{Job: jobID}))
	return aboutJob(jobID, update, err)
}

func (c *client) Callback(body []byte) (arms.Update, error) { return jobs.ReadCallback(body) }

func (c *client) callJobTool(op *arms.Op, tool string, arguments json.RawMessage) (arms.Update, error) {
	text, err := c.session.callTool(op, tool, arguments, nil)
	if err != nil {
		return arms.Update{}, err
	}
	return jobs.ReadCallback([]byte(text)) // a tool's text is the same status that a webhook gets
}

// aboutJob refuses a status that names another job.
func aboutJob(jobID string, update arms.Update, err error) (arms.Update, error) {
	if err == nil && update.JobID != "" && update.JobID != jobID {
		return arms.Update{}, arms.Fail(arms.WrongID, nil, "asked about job %q, told about %q", jobID, update.JobID)
	}
	return update, err
}

// encode is for strings, numbers and structs of them, which always marshal.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
