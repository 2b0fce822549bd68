package mcp

import (
	"fmt"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

var (
	_ arms.StepClient = (*toolClient)(nil)
	_ arms.Lister     = (*toolClient)(nil)
)

func offerAction(config arms.Config, action arms.Action) string {
	if action != arms.ActionList && !config.Foreign && config.Options["tools"] == "" {
		return "the built-in server has a resource and a prompt only with the key tools, as in tools: 40"
	}
	return ""
}

// step does a request other than a tool call.
func (c *toolClient) step(op *arms.Op) (arms.Update, error) {
	defer c.answers.Expect(op)()
	var result *client.ContentResult
	var err error
	switch call := op.Call; call.Action {
	case arms.ActionList:
		return c.listStep(op)
	case arms.ActionRead:
		result, err = c.session.ReadResource(op, strings.ReplaceAll(call.Target, "{{text}}", op.Job.Text))
	case arms.ActionPrompt:
		result, err = c.session.GetPrompt(op, call.Target, c.config.With(call).Arguments(op.Job))
	default:
		err = fmt.Errorf("%s is not a request", call.Action)
	}
	if err != nil {
		return arms.Update{}, err
	}
	return c.completed(op, result.AsToolResult(), nil)
}

// listStep has the tools' definitions as its result, since those are what a model is given.
func (c *toolClient) listStep(op *arms.Op) (arms.Update, error) {
	list, err := c.ListTools(op)
	var definitions strings.Builder
	for _, tool := range list.Tools {
		definitions.WriteString(tool.Definition() + "\n")
	}
	return arms.Update{State: arms.Completed, Result: definitions.String()}, err
}

// ListTools implements arms.Lister.
func (c *toolClient) ListTools(op *arms.Op) (arms.ToolList, error) {
	list, err := c.session.ListTools(op)
	if err != nil && !c.server.Tools && methodUnknown(err) {
		return arms.ToolList{}, nil // a server may offer only resources or prompts
	}
	return list, err
}

// AwaitTools implements arms.Lister. It asks and does not listen, since a server without a session cannot notify.
func (c *toolClient) AwaitTools(op *arms.Op, listed []arms.Tool, enough func([]arms.Tool) bool) []arms.Tool {
	const pause, quiet, longest = 250 * time.Millisecond, time.Second, 10 * time.Second
	began := time.Now()
	for grew := began; c.config.Foreign && c.server.ListChanged && !enough(listed) &&
		time.Since(grew) < quiet && time.Since(began) < longest; {
		time.Sleep(pause)
		list, err := c.ListTools(op)
		if err != nil {
			break
		}
		if len(list.Tools) > len(listed) {
			listed, c.info.Tools, grew = list.Tools, list.Tools, time.Now()
		}
	}
	return listed
}

// CountOthers implements arms.Lister.
func (c *toolClient) CountOthers(op *arms.Op) (resources, prompts int, err error) {
	count := func(declared bool, method string) (int, error) {
		if !declared {
			return 0, nil
		}
		count, err := client.Pager(c.session.ListPage).Count(op, method)
		if err == nil || methodUnknown(err) {
			return count, nil
		}
		return 0, fmt.Errorf("%s: %w", method, err)
	}
	if resources, err = count(c.server.Resources, client.ListResourcesMethod); err == nil {
		prompts, err = count(c.server.Prompts, client.ListPromptsMethod)
	}
	return resources, prompts, err
}

// methodUnknown looks for JSON-RPC's code in the text, where both clients put it.
func methodUnknown(err error) bool {
	refusal := arms.FailureIn(err)
	return strings.Contains(refusal.Message+refusal.Reply, "-32601")
}

// End implements arms.StepClient.
func (c *toolClient) End(op *arms.Op) error { return c.session.End(op) }
