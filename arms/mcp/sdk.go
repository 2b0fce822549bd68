package mcp

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
)

// drainTime is how long a finished call keeps its context. The SDK returns a
// result before it has read the end of the stream, and cancelling at once
// would cost the connection.
const drainTime = time.Second

// sdkSession is the official Go client.
type sdkSession struct {
	link    arms.Link
	config  arms.Config
	session *sdk.ClientSession

	lastToken atomic.Int64
	listeners sync.Map // a progress token to its *listener
}

// listener receives one call's notifications, which come on a goroutine of the SDK.
type listener struct {
	mu       sync.Mutex
	progress func(message string) // nil once the call has returned
	missing  int
	complete chan struct{}
}

func (s *sdkSession) Open(op *arms.Op, wanted string) (client.Server, error) {
	official := sdk.NewClient(&sdk.Implementation{Name: client.Name, Version: client.Version}, &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{},
		MultiRoundTrip:              &sdk.MultiRoundTripOptions{Disabled: true},
		ProgressNotificationHandler: s.onProgress,
	})
	err := s.link.Step(arms.Step{Name: "connect"}, func() error {
		return attempt(op, func(ctx context.Context) (err error) {
			options := &sdk.ClientSessionOptions{ProtocolVersion: wanted}
			s.session, err = official.Connect(ctx, sdkTransport(s.link, s.config), options)
			return err
		})
	})
	if err != nil {
		return client.Server{}, err
	}
	server := s.session.InitializeResult()
	return client.Server{
		Revision: server.ProtocolVersion,
		Tasks:    server.Capabilities != nil && server.Capabilities.Extensions[client.TasksExtension] != nil,
	}, nil
}

func (s *sdkSession) ListTools(op *arms.Op, cursor string) (*client.ToolPage, error) {
	var page client.ToolPage
	return &page, attempt(op, func(ctx context.Context) error {
		listed, err := s.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return err
		}
		for _, tool := range listed.Tools {
			page.Tools = append(page.Tools, client.Tool{Name: tool.Name})
		}
		page.NextCursor = listed.NextCursor
		return nil
	})
}

func (s *sdkSession) CallTool(op *arms.Op, call client.ToolCall) (*client.ToolResult, error) {
	params := &sdk.CallToolParams{Name: call.Name, Arguments: call.Arguments}
	var allDelivered <-chan struct{}
	if call.Progress != nil {
		token := strconv.FormatInt(s.lastToken.Add(1), 10)
		params.SetProgressToken(token)
		l := &listener{progress: call.Progress, missing: 2 + op.Job.Steps, complete: make(chan struct{})}
		s.listeners.Store(token, l)
		defer s.removeListener(token, l)
		// The SDK may return a result before it has passed on the notifications
		// that came first. Of the built-in server we know how many those are.
		if !s.config.Foreign {
			allDelivered = l.complete
		}
	}
	var result *sdk.CallToolResult
	err := attempt(op, func(ctx context.Context) (err error) {
		result, err = s.session.CallTool(ctx, params)
		if err != nil || allDelivered == nil || result.IsError || result.NeedsInput() {
			return err
		}
		select {
		case <-allDelivered:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return nil, err
	}
	if call.Progress != nil && onPipes(s.config) {
		s.link.Count(arms.Traffic{Events: 1})
	}
	return fromSDK(result), nil
}

func (s *sdkSession) onProgress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	token, _ := request.Params.ProgressToken.(string)
	found, ok := s.listeners.Load(token)
	if !ok {
		return
	}
	if onPipes(s.config) {
		s.link.Count(arms.Traffic{Events: 1})
	}
	l := found.(*listener)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress != nil {
		l.progress(request.Params.Message)
	}
	if l.missing--; l.missing == 0 {
		close(l.complete)
	}
}

func (s *sdkSession) removeListener(token string, l *listener) {
	s.listeners.Delete(token)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress = nil
}

func (s *sdkSession) Close(*arms.Op) error {
	if s.session == nil {
		return nil
	}
	return s.session.Close()
}

func fromSDK(result *sdk.CallToolResult) *client.ToolResult {
	plain := &client.ToolResult{IsError: result.IsError, Content: []client.Content{}}
	if result.NeedsInput() {
		plain.ResultType = client.InputRequired
	}
	for _, part := range result.Content {
		if text, ok := part.(*sdk.TextContent); ok {
			plain.Content = append(plain.Content, client.Content{Type: "text", Text: text.Text})
		}
	}
	if len(plain.Content) == 0 && result.StructuredContent != nil {
		plain.Structured = encode(result.StructuredContent)
	}
	return plain
}
