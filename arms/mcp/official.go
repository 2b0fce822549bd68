package mcp

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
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

// listener hears one call's notifications, which come on a goroutine of the SDK.
type listener struct {
	mu       sync.Mutex
	progress func(message string) // nil once the call has returned
	missing  int
	complete chan struct{}
}

func newSDKSession(link arms.Link, config arms.Config) *sdkSession {
	return &sdkSession{link: link, config: config}
}

func (s *sdkSession) open(op *arms.Op, wanted string) (greeting, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: clientName, Version: clientVersion}, &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{},
		MultiRoundTrip:              &sdk.MultiRoundTripOptions{Disabled: true},
		ProgressNotificationHandler: s.hear,
	})
	err := s.link.Step(arms.Step{Name: "connect"}, func() error {
		return attempt(op, func(ctx context.Context) (err error) {
			s.session, err = client.Connect(ctx, sdkTransport(s.link, s.config), &sdk.ClientSessionOptions{ProtocolVersion: wanted})
			return err
		})
	})
	if err != nil {
		return greeting{}, err
	}
	server := s.session.InitializeResult()
	return greeting{
		revision: server.ProtocolVersion,
		tasks:    server.Capabilities != nil && server.Capabilities.Extensions[tasksExtension] != nil,
	}, nil
}

func (s *sdkSession) listTools(op *arms.Op, cursor string) (names []string, next string, err error) {
	err = attempt(op, func(ctx context.Context) error {
		page, err := s.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return err
		}
		for _, tool := range page.Tools {
			names = append(names, tool.Name)
		}
		next = page.NextCursor
		return nil
	})
	return names, next, err
}

func (s *sdkSession) callTool(op *arms.Op, tool string, arguments json.RawMessage, progress func(string)) (string, error) {
	params := &sdk.CallToolParams{Name: tool, Arguments: arguments}
	var heard <-chan struct{}
	if progress != nil {
		token := strconv.FormatInt(s.lastToken.Add(1), 10)
		params.SetProgressToken(token)
		l := &listener{progress: progress, missing: 2 + op.Job.Steps, complete: make(chan struct{})}
		s.listeners.Store(token, l)
		defer s.forget(token, l)
		// The SDK may return a result before it has passed on the notifications
		// that came first. Of the built-in server we know how many those are.
		if !s.config.Foreign {
			heard = l.complete
		}
	}
	var result *sdk.CallToolResult
	err := attempt(op, func(ctx context.Context) (err error) {
		if result, err = s.session.CallTool(ctx, params); err != nil || heard == nil || result.IsError || result.NeedsInput() {
			return err
		}
		select {
		case <-heard:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return "", err
	}
	if progress != nil && onPipes(s.config) {
		s.link.Count(arms.Traffic{Events: 1})
	}
	return fromSDK(result).text()
}

func (s *sdkSession) hear(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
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

func (s *sdkSession) forget(token string, l *listener) {
	s.listeners.Delete(token)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress = nil
}

func (s *sdkSession) close() error {
	if s.session == nil {
		return nil
	}
	return s.session.Close()
}

func fromSDK(result *sdk.CallToolResult) *toolResult {
	plain := &toolResult{IsError: result.IsError, Content: []content{}}
	if result.NeedsInput() {
		plain.ResultType = "input_required"
	}
	for _, part := range result.Content {
		if text, ok := part.(*sdk.TextContent); ok {
			plain.Content = append(plain.Content, content{Type: "text", Text: text.Text})
		}
	}
	if len(plain.Content) == 0 && result.StructuredContent != nil {
		plain.Structured = encode(result.StructuredContent)
	}
	return plain
}
