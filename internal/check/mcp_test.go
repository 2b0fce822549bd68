package check

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
	"wirecost/workloads"
)

// The unknown job is reached only after a call of the work tool has given the right result.
func TestCheckSpeaksToOtherMCPServers(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "other"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"text":{"type":"string","x-mcp-header":"Text"}}}`)
	sdk.AddTool(server, &sdk.Tool{Name: "work", InputSchema: schema},
		func(ctx context.Context, r *sdk.CallToolRequest, job workloads.Job) (_ *sdk.CallToolResult, _ any, err error) {
			if r.Session.InitializeParams().ProtocolVersion < "2026-07-28" {
				err = r.Session.Ping(ctx, nil)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: job.Result()}}}, nil, err
		})
	find := func(*http.Request) *sdk.Server { return server }
	for name, handler := range map[string]http.Handler{
		"wants an argument in a header": sdk.NewStreamableHTTPHandler(find,
			&sdk.StreamableHTTPOptions{Stateless: true}),
		"pings in a session": sdk.NewStreamableHTTPHandler(find, nil),
		"pings over SSE":     sdk.NewSSEHandler(find, nil),
	} {
		t.Run(name, func(t *testing.T) {
			listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Key") != token {
					t.Errorf("a %s without the arm's credential", r.Method)
				}
				handler.ServeHTTP(w, r)
			}))
			defer listening.Close()
			arm := "mcp,url=" + listening.URL + ",headers={X-Key: " + token + "}"
			result := checkThrough(t, arm, nil, live.Settings{Timeout: patient, Only: []string{"job-unknown"}})
			want(t, result, "job-unknown", probe.Holds, "-32602")
		})
	}
}
