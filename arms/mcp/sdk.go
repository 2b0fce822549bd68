package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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
	answers *client.Answers
	// sse and revision are settled by Open.
	sse      bool
	revision string

	current  atomic.Pointer[sdkConnection]
	renewing sync.Mutex
	// ending is set if the request that ends the session belongs to an operation.
	ending atomic.Bool

	lastToken atomic.Int64
	listeners sync.Map // a progress token to its *listener
}

// sdkConnection is one of the server's sessions. The SDK leaves it to its caller to replace a lost one.
type sdkConnection struct {
	*sdk.ClientSession
	lost atomic.Bool
}

// listener receives one call's notifications, which come on a goroutine of the SDK.
type listener struct {
	mu       sync.Mutex
	progress func(message string) // nil once the call has returned
	missing  int
	complete chan struct{}
}

func (s *sdkSession) Open(op *arms.Op, wanted string) (client.Server, error) {
	hint := s.config.Hint
	if s.sse = overSSE(s.config) || hint == client.SSEHint; s.sse || hint == client.HandshakeHint {
		wanted = client.HandshakeRevision
	}
	err := s.link.Step(arms.Step{Name: "connect"}, func() error {
		err := s.connect(op, wanted)
		if !s.sse && client.SuggestsSSE(err) {
			if s.sse = true; s.connect(op, client.HandshakeRevision) == nil {
				hint, err = client.SSEHint, nil
			}
		}
		return err
	})
	if failure, ok := errors.AsType[*arms.Failure](err); ok && failure.Kind == arms.Connection &&
		onPipes(s.config) && wanted == "" {
		err = &arms.RestartError{Hint: client.HandshakeHint, Err: err}
	}
	if err != nil {
		return client.Server{}, err
	}
	server := s.current.Load().InitializeResult()
	s.revision = server.ProtocolVersion
	declared := cmp.Or(server.Capabilities, &sdk.ServerCapabilities{})
	return client.Server{
		Revision: s.revision, Hint: hint, Tasks: declaresTasks(declared),
		Tools: declared.Tools != nil, Resources: declared.Resources != nil, Prompts: declared.Prompts != nil,
		ListChanged: declared.Tools != nil && declared.Tools.ListChanged, Instructions: server.Instructions,
	}, nil
}

func (s *sdkSession) connect(op *arms.Op, revision string) error {
	options := &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}, ProgressNotificationHandler: s.onProgress}
	if s.config.LikeHost {
		options.Capabilities = nil // the SDK's default declares roots, and lists none
	}
	if s.config.Answers || s.config.LikeHost {
		options.ElicitationHandler = s.onQuestion
	}
	official := sdk.NewClient(&sdk.Implementation{Name: client.Name, Version: client.Version}, options)
	official.AddSendingMiddleware(uncached)
	pinned := withOptions(&sdk.ClientSessionOptions{}, ownRevision{revision})
	return attempt(op, func(ctx context.Context) error {
		session, err := official.Connect(ctx, s.transport(), pinned)
		if err == nil {
			s.current.Store(&sdkConnection{ClientSession: session})
		}
		return err
	})
}

// connection returns the current connection, which it first renews if it is lost.
func (s *sdkSession) connection(op *arms.Op) (*sdkConnection, error) {
	if c := s.current.Load(); !c.lost.Load() {
		return c, nil
	}
	s.renewing.Lock()
	defer s.renewing.Unlock()
	if old := s.current.Load(); old.lost.Load() {
		go old.Close()
		if err := s.connect(op, s.revision); err != nil {
			return nil, fmt.Errorf("renewing the lost session: %w", err)
		}
		s.link.Count(arms.Traffic{Renewals: 1})
	}
	if op.Sent.IsZero() {
		op.Sent = time.Now() // the call begins only now
	}
	return s.current.Load(), nil
}

// checkSession renews the session if a call's error says that the server has lost it.
func (s *sdkSession) checkSession(op *arms.Op, c *sdkConnection, err error) error {
	failure, ok := errors.AsType[*arms.Failure](err)
	if ok && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden) {
		c.lost.Store(true) // the SDK has closed the connection, and the next call may have a new token
	}
	if !ok || !s.sse && c.ID() == "" {
		return err
	}
	if !client.MeansSessionLost(*failure) && (!s.sse || failure.Kind != arms.Connection) {
		return err
	}
	c.lost.Store(true)
	_, _ = s.connection(op) // if this fails, the next call tries again
	return client.SessionLost(*failure)
}

func (s *sdkSession) CallTool(op *arms.Op, call client.ToolCall) (*client.ToolResult, error) {
	c, err := s.connection(op)
	if err != nil {
		return nil, err
	}
	params := &sdk.CallToolParams{Name: call.Name, Arguments: call.Arguments}
	var allDelivered <-chan struct{}
	if call.Progress != nil {
		token := strconv.FormatInt(s.lastToken.Add(1), 10)
		params.Meta = sdk.Meta{} // without one, SetProgressToken loses the token in v1.2.0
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
	err = attempt(op, func(ctx context.Context) (err error) {
		if s.config.Foreign {
			ctx = context.WithValue(ctx, toolCallKey{}, op)
		}
		result, err = c.CallTool(ctx, params)
		if err != nil || allDelivered == nil || result.IsError {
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
		return nil, s.checkSession(op, c, err)
	}
	if call.Progress != nil && onPipes(s.config) {
		s.link.Count(arms.Traffic{Events: 1})
	}
	plain := fromSDK(result)
	if s.config.With(op.Call).WholeResult {
		op.Arrived = time.Now() // what follows is the harness's work
		plain.Content = nil
		err = json.Unmarshal(encode(result), plain)
	}
	return plain, err
}

// onQuestion finds the operation in its context only if the question came in a result.
func (s *sdkSession) onQuestion(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	op, _ := ctx.Value(toolCallKey{}).(*arms.Op)
	filled, err := s.answers.Fill(op, *withOptions(&client.Question{}, request.Params))
	if err != nil {
		return nil, err
	}
	result := &sdk.ElicitResult{Action: "accept"}
	return result, json.Unmarshal(encode(filled), &result.Content)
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
	if c := s.current.Load(); c != nil {
		return c.Close()
	}
	return nil
}

func fromSDK(result *sdk.CallToolResult) *client.ToolResult {
	plain := &client.ToolResult{IsError: result.IsError, Content: []client.Content{}}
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
