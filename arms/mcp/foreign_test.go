package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// plainServer is what the SDK's manual leads to, with a page for each tool.
func plainServer(t *testing.T, stateless bool, revisions ...string) (*sdk.Server, string) {
	type message struct {
		Message string `json:"message"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "plain"},
		&sdk.ServerOptions{PageSize: 1, SupportedProtocolVersions: revisions})
	schema := json.RawMessage(`{"type":"object","properties":{"message":{"type":"string","x-mcp-header":"Message"}}}`)
	for _, name := range []string{"abacus", "echo"} {
		sdk.AddTool(server, &sdk.Tool{Name: name, InputSchema: schema},
			func(_ context.Context, _ *sdk.CallToolRequest, in message) (*sdk.CallToolResult, message, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{}}, in, nil
			})
	}
	return server, serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: stateless}))
}

func echoArm(url string, client plan.Client) plan.Arm {
	return plan.Arm{Protocol: "mcp", URL: url, Client: client, Call: "echo",
		Input: json.RawMessage(`{"message":"é {{text}}"}`), Expect: "{{text}}"}
}

func TestPlainSDKServers(t *testing.T) {
	for _, revision := range []string{"2026-07-28", "2025-11-25", "2025-03-26"} {
		eachClient(t, revision, func(t *testing.T, client plan.Client) {
			server, url := plainServer(t, revision == "2026-07-28", revision)
			rig := armtest.Start(t, protocols, echoArm(url, client))
			if info := rig.Client.Info(); info.Revision != revision || info.Lacks[arms.Polling] == "" ||
				info.Lacks[arms.Push] == "" {
				t.Errorf("got %+v", info)
			}
			for _, mode := range []arms.Mode{arms.Blocking, arms.Streaming} {
				if got, _, err := rig.Run(mode, hello); err != nil || got != `{"message":"é hello"}` {
					t.Errorf("%s: got %q, %v", mode, got, err)
				}
			}
			if err := rig.Client.Close(); err != nil {
				t.Error(err)
			}
			eventually(t, "the session has ended", func() bool {
				for session := range server.Sessions() {
					if session.InitializeParams() != nil {
						return false
					}
				}
				return true
			})
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

func TestSetupErrorsSayWhatTheServerHas(t *testing.T) {
	_, url := plainServer(t, false)
	if _, err := armtest.Try(t, protocols, plan.Arm{Protocol: "mcp", URL: url}); err == nil ||
		!strings.Contains(err.Error(), `["abacus" "echo"]`) {
		t.Errorf("a missing tool: got %v", err)
	}
	arm := echoArm(url, plan.WireClient)
	arm.Options = options("version=2026-07-28")
	if _, err := armtest.Try(t, protocols, arm); err == nil || !strings.Contains(err.Error(), "speaks MCP 2025-11-25") {
		t.Errorf("a missing revision: got %v", err)
	}
}

func TestNoFallbackFromARefusal(t *testing.T) {
	for _, status := range []int{401, 403, 429, 503} {
		eachClient(t, fmt.Sprint(status), func(t *testing.T, client plan.Client) {
			var requests atomic.Int64
			url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.WriteHeader(status)
			}))
			_, err := armtest.Try(t, protocols, echoArm(url, client))
			if err == nil || !strings.Contains(err.Error(), fmt.Sprint("HTTP ", status)) || client == plan.WireClient &&
				requests.Load() != 1 {
				t.Errorf("got %v after %d requests", err, requests.Load())
			}
		})
	}
}

// faultyServer has a sound setup and answers every other call with reply, in which ID stands for the request's.
func faultyServer(t *testing.T, reply string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			return
		}
		body := reply
		switch request.Method {
		case "server/discover":
			body = result(`{"supportedVersions":["2026-07-28"],` +
				`"capabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}`)
		case "tools/list":
			body = result(`{"tools":[{"name":"work","inputSchema":{"type":"object"}}]}`)
		}
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(body, "ID", string(request.ID)))
	}))
}

func result(value string) string { return `{"jsonrpc":"2.0","id":ID,"result":` + value + `}` }

func kindOf(err error) arms.Kind {
	if failure := new(arms.Failure); errors.As(err, &failure) {
		return failure.Kind
	}
	return arms.Kind(fmt.Sprint(err))
}

func TestFaultsHaveTheirKind(t *testing.T) {
	const (
		good = `{"content":[{"type":"text","text":"processed:hello:5"}]}`
		log  = "data:\n\ndata: " +
			`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}}` + "\n\n"
	)
	for _, test := range []struct {
		name, reply string
		mode        arms.Mode
		want        arms.Kind
		sdkToo      bool
	}{
		{"unrelated events", log + "data: " + result(good) + "\n\n", arms.Streaming, "<nil>", true},
		{"no result", log, arms.Streaming, arms.Truncated, true},
		{"tool error", result(`{"isError":true,"content":[{"type":"text","text":"processed:hello:5"}]}`), arms.Blocking,
			arms.JobFailed, true},
		{"question", result(`{"resultType":"input_required","requestState":"x"}`), arms.Blocking, arms.JobFailed, true},
		{"error", `{"jsonrpc":"2.0","id":ID,"error":{"code":-32603,"message":"no"}}`, arms.Blocking, arms.RPCError,
			true},
		{"HTML", `<html>`, arms.Blocking, arms.Malformed, true},
		{"another id", `{"jsonrpc":"2.0","id":999,"result":` + good + `}`, arms.Blocking, arms.WrongID, false},
		{"no content", result(`{}`), arms.Blocking, arms.Malformed, false},
		{"result in place of a task", result(good), arms.Polling, "<nil>", false},
		{"failed task", result(`{"resultType":"task","taskId":"a","status":"failed"}`), arms.Polling, arms.JobFailed,
			false},
		{"task without its result", result(`{"resultType":"task","taskId":"a","status":"completed"}`), arms.Polling,
			arms.Malformed, false},
		{"another task", result(`{"resultType":"task","taskId":"ID","status":"working"}`), arms.Polling, arms.WrongID,
			false},
	} {
		eachClient(t, test.name, func(t *testing.T, client plan.Client) {
			if client == plan.SDKClient && !test.sdkToo {
				t.Skip("the official client does not tell this fault")
			}
			rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", URL: faultyServer(t, test.reply),
				Client: client, Options: options("tasks=extension")})
			if _, _, err := rig.Run(test.mode, hello); kindOf(err) != test.want {
				t.Errorf("got %s (%v), want %s", kindOf(err), err, test.want)
			}
		})
	}
}
