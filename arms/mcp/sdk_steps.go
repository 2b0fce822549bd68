package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

// ask makes one request through the SDK. Once the clock has stopped, it gives the result the wire client's type.
func ask[R any](s *sdkSession, op *arms.Op, send func(context.Context, *sdk.ClientSession) (any, error)) (*R, error) {
	c, err := s.connection(op)
	if err != nil {
		return nil, err
	}
	var result any
	err = attempt(op, func(ctx context.Context) (err error) {
		result, err = send(context.WithValue(ctx, toolCallKey{}, op), c.ClientSession)
		return err
	})
	if err != nil {
		return nil, s.checkSession(op, c, err)
	}
	op.Arrived = time.Now()
	plain := new(R)
	return plain, json.Unmarshal(encode(result), plain)
}

// ListPage leaves out an empty cursor, which the SDK cannot tell from none.
func (s *sdkSession) ListPage(op *arms.Op, method string, cursor *string) (*client.Page, error) {
	return ask[client.Page](s, op, func(ctx context.Context, c *sdk.ClientSession) (any, error) {
		switch cursor := *cmp.Or(cursor, new("")); method {
		case client.ListResourcesMethod:
			return c.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		case client.ListPromptsMethod:
			return c.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
		default:
			return c.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		}
	})
}

func (s *sdkSession) ListTools(op *arms.Op) (arms.ToolList, error) {
	return client.Pager(s.ListPage).Tools(op)
}

func (s *sdkSession) ReadResource(op *arms.Op, uri string) (*client.ContentResult, error) {
	return ask[client.ContentResult](s, op, func(ctx context.Context, c *sdk.ClientSession) (any, error) {
		return c.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
}

func (s *sdkSession) GetPrompt(op *arms.Op, name string, arguments json.RawMessage) (*client.ContentResult, error) {
	params := &sdk.GetPromptParams{Name: name}
	if json.Unmarshal(arguments, &params.Arguments) != nil {
		return nil, arms.Fail(arms.Malformed, arguments, "the official client takes only strings for a prompt")
	}
	return ask[client.ContentResult](s, op, func(ctx context.Context, c *sdk.ClientSession) (any, error) {
		return c.GetPrompt(ctx, params)
	})
}

// End waits in a goroutine, since the SDK's Close takes no context.
func (s *sdkSession) End(op *arms.Op) error {
	ctx, cancel := client.Context(op)
	defer cancel()
	s.ending.Store(true)
	closed := make(chan error, 1)
	go func() { closed <- s.Close(op) }()
	select {
	case err := <-closed:
		return err
	case <-ctx.Done():
		return client.ContextError(ctx)
	}
}
