package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/mcp/client"
)

const (
	workTool   = arms.WorkCall
	startTool  = "start"
	statusTool = "status"

	// closeTimeout bounds the request that ends a session.
	closeTimeout = 5 * time.Second
)

// session is what the wire client and the official client have in common.
type session interface {
	Open(op *arms.Op, wanted string) (client.Server, error)
	ListPage(op *arms.Op, method string, cursor *string) (*client.Page, error)
	ListTools(op *arms.Op) (arms.ToolList, error)
	CallTool(op *arms.Op, call client.ToolCall) (*client.ToolResult, error)
	ReadResource(op *arms.Op, uri string) (*client.ContentResult, error)
	GetPrompt(op *arms.Op, name string, arguments json.RawMessage) (*client.ContentResult, error)
	// End is Close as a part of an operation.
	End(op *arms.Op) error
	Close(op *arms.Op) error
}

// toolClient builds the four modes from tool calls.
type toolClient struct {
	session session
	config  arms.Config
	info    arms.Info
	server  client.Server
	answers *client.Answers
	schemas sync.Map // a tool's name to its *jsonschema.Resolved
}

func connect(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
	c := &toolClient{config: config, info: arms.Info{Lacks: map[arms.Mode]string{}}}
	c.answers = &client.Answers{Default: config.Answer}
	var result arms.Client = c
	if config.SDKClient {
		c.session = &sdkSession{link: link, config: config, answers: c.answers}
	} else {
		wire := client.NewSession(link, client.Options{
			Foreign: config.Foreign, SSE: overSSE(config), Hint: config.Hint, Tools: config.Tools,
			Answers: c.answers, Elicitation: config.Answers || config.LikeHost, Roots: config.LikeHost,
			Probes: config.Probes,
		})
		c.session = wire
		if usesTasks(config) {
			result = &taskClient{toolClient: c, wire: wire}
		}
	}
	if err := c.setUp(op, link); err != nil {
		_ = c.Close() // the first error is the one to tell
		return nil, err
	}
	return result, nil
}

func (c *toolClient) setUp(op *arms.Op, link arms.Link) error {
	wanted := c.config.Options["version"]
	server, err := c.session.Open(op, wanted)
	if err != nil {
		return err
	}
	c.server, c.info.Revision, c.info.Hint = server, server.Revision, server.Hint
	c.info.Instructions = server.Instructions
	if server.Hint == client.SSEHint {
		c.info.Notes = append(c.info.Notes, "the server refuses Streamable HTTP, "+
			"so it was measured over the older SSE transport (transport: sse)")
	}
	// An old SDK answers the handshake with the newest revision that it knows.
	older := c.config.SDK != "" && wanted == client.HandshakeRevision && server.Revision < wanted
	if wanted != "" && wanted != server.Revision && !older {
		reason := fmt.Sprintf("the server speaks MCP %s, not %s", server.Revision, wanted)
		if c.config.SDK == "" {
			return errors.New(reason + "; leave out version to take what it offers")
		}
		for _, mode := range arms.Modes() {
			c.info.Lacks[mode] = reason
		}
		return nil
	}

	if c.info.Tools = c.config.Tools; c.config.Setup != arms.SetupHandshake {
		if err := c.listInSetup(op, link); err != nil {
			return err
		}
	}
	c.findLacks()
	if c.config.Setup != arms.SetupOwnCall {
		return nil
	}
	warning, err := c.Check(nil)
	if warning != "" {
		c.info.Warnings = append(c.info.Warnings, warning)
	}
	return err
}

func (c *toolClient) listInSetup(op *arms.Op, link arms.Link) error {
	var list arms.ToolList
	err := link.Step(arms.Step{Name: client.ListToolsMethod}, func() (err error) {
		if list, err = c.ListTools(op); err != nil || c.config.Setup != arms.SetupOwnCall {
			return err
		}
		first := len(list.Tools)
		if list.Tools = c.AwaitTools(op, list.Tools, arms.HasTools(toolName(c.config))); len(list.Tools) > first {
			list.Note = "the server lists its tool late, so the setup includes waiting for it"
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", client.ListToolsMethod, err)
	}
	if c.info.Tools = list.Tools; list.Note != "" {
		c.info.Notes = append(c.info.Notes, list.Note)
	}
	return nil
}

// findLacks names the modes that the server does not offer.
func (c *toolClient) findLacks() {
	has := func(names ...string) bool { return arms.HasTools(names...)(c.info.Tools) }
	switch {
	case usesTasks(c.config) && !c.server.Tasks:
		c.info.Lacks[arms.Polling] = "the server does not offer the Tasks extension"
	case !usesTasks(c.config) && !has(startTool, statusTool):
		c.info.Lacks[arms.Polling] = "the server has no start and status tools"
	}
	if !has(startTool) {
		c.info.Lacks[arms.Push] = "the server has no start tool"
	}
}

func (c *toolClient) Info() arms.Info { return c.info }

func (c *toolClient) Close() error {
	return c.session.Close(&arms.Op{Context: context.Background(), Deadline: time.Now().Add(closeTimeout)})
}

func (c *toolClient) Call(op *arms.Op) (arms.Update, error) {
	if op.Call != nil && op.Call.Action != arms.ActionCall {
		return c.step(op)
	}
	return c.work(op, nil)
}

func (c *toolClient) Stream(op *arms.Op, emit func(arms.Update)) error {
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

func (c *toolClient) work(op *arms.Op, progress func(string)) (arms.Update, error) {
	defer c.answers.Expect(op)()
	result, err := c.session.CallTool(op, c.workCall(op, progress))
	return c.completed(op, result, err)
}

func (c *toolClient) workCall(op *arms.Op, progress func(string)) client.ToolCall {
	config := c.config.With(op.Call)
	return client.ToolCall{Name: toolName(config), Arguments: config.Arguments(op.Job), Progress: progress}
}

// completed turns the result of a call that went well into the job's last update.
func (c *toolClient) completed(op *arms.Op, result *client.ToolResult, err error) (arms.Update, error) {
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		return arms.Update{}, err
	}
	update := arms.Update{State: arms.Completed}
	if c.config.With(op.Call).WholeResult {
		update.Result, update.Whole, update.Shown = result.Text(), result.Whole(), result.Shown()
	} else {
		update.Result = result.Value()
	}
	return update, nil
}

func (c *toolClient) Start(op *arms.Op, hook *arms.Webhook) (arms.Update, error) {
	return c.callJobTool(op, startTool, encode(jobs.Order{Job: op.Job, Webhook: hook}))
}

func (c *toolClient) Status(op *arms.Op, jobID string) (arms.Update, error) {
	update, err := c.callJobTool(op, statusTool, encode(jobs.Ref{Job: jobID}))
	return aboutJob(jobID, update, err)
}

func (c *toolClient) Callback(body []byte) (arms.Update, error) { return jobs.ReadCallback(body) }

func (c *toolClient) callJobTool(op *arms.Op, tool string, arguments json.RawMessage) (arms.Update, error) {
	result, err := c.session.CallTool(op, client.ToolCall{Name: tool, Arguments: arguments})
	reply, err := c.completed(op, result, err)
	if err != nil {
		return arms.Update{}, err
	}
	return jobs.ReadCallback([]byte(reply.Result)) // a tool's text is the same status that a webhook gets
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
