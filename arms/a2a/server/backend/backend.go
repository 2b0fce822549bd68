// Package backend does an agent's work through an MCP tool, with the official
// MCP client: the two protocols stacked, as they are deployed.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/workloads"
)

// statesBeforeSteps counts the tool's first notifications: submitted and working.
const statesBeforeSteps = 2

// Tool is the work function on an MCP server.
type Tool struct {
	session   *mcp.ClientSession
	transport *http.Transport
	lastToken atomic.Int64
	// watchers maps a progress token to its *watcher.
	watchers sync.Map
}

// Connect discovers the MCP server at url.
func Connect(url string) (*Tool, error) {
	tool := &Tool{transport: &http.Transport{MaxIdleConnsPerHost: 4096}}
	client := mcp.NewClient(&mcp.Implementation{Name: "wirecost", Version: "1"},
		&mcp.ClientOptions{ProgressNotificationHandler: tool.onProgress})
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var err error
	tool.session, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:             url,
		HTTPClient:           &http.Client{Transport: tool.transport},
		DisableStandaloneSSE: true,
		MaxEventSize:         arms.MaxRequest,
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to the MCP backend: %w", err)
	}
	return tool, nil
}

// Close ends the session.
func (t *Tool) Close() error {
	defer t.transport.CloseIdleConnections()
	return t.session.Close()
}

// Work is workloads.Worker.Work, one hop away. A job's question is the agent's
// own, so it is asked before the tool is called.
func (t *Tool) Work(ctx context.Context, job workloads.Job, observer workloads.Observer) (string, error) {
	suffix := ""
	if job.Ask {
		answer, err := observer.Ask(ctx, workloads.Question)
		if err != nil {
			return "", err
		}
		job.Ask, suffix = false, ":"+answer
	}
	params := &mcp.CallToolParams{Name: "work", Arguments: job}
	steps := &watcher{report: observer.Progress, total: job.Steps}
	if job.Steps > 0 && observer.Progress != nil {
		token := strconv.FormatInt(t.lastToken.Add(1), 10)
		params.SetProgressToken(token)
		t.watchers.Store(token, steps)
		defer t.watchers.Delete(token)
		defer steps.stop()
	}

	// Only a call in flight is cancelled. Doing so just after its result would
	// cut the reply's stream short and cost the connection.
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	result, err := t.session.CallTool(callCtx, params)
	if err != nil {
		return "", err
	}
	if len(result.Content) != 1 {
		return "", fmt.Errorf("the tool returned %d contents in place of one", len(result.Content))
	}
	content, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return "", errors.New("the tool returned no text")
	}
	if result.IsError {
		return "", errors.New(content.Text)
	}
	// The client handles notifications on a goroutine of its own, so the result can overtake the last ones.
	steps.reach(job.Steps)
	typed, _ := result.StructuredContent.(map[string]any)
	if text, ok := typed["result"].(string); ok {
		return text + suffix, nil
	}
	return content.Text + suffix, nil
}

func (t *Tool) onProgress(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
	token, _ := request.Params.ProgressToken.(string)
	if steps, ok := t.watchers.Load(token); ok {
		steps.(*watcher).reach(int(request.Params.Progress) - statesBeforeSteps)
	}
}

// watcher reports each of a job's steps once, in order.
type watcher struct {
	total int

	mu       sync.Mutex
	report   func(step int)
	reported int
}

func (w *watcher) reach(step int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.report != nil && w.reported < min(step, w.total) {
		w.reported++
		w.report(w.reported)
	}
}

func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report = nil
}
