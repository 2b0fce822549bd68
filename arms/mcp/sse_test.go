package mcp_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

// workServer is an SDK server whose tool calls before, and then does the work function's job.
func workServer(options *sdk.ServerOptions, before func(context.Context, *sdk.ServerSession) error) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "plain"}, options)
	sdk.AddTool(server, &sdk.Tool{Name: "work"},
		func(ctx context.Context, r *sdk.CallToolRequest, job workloads.Job) (*sdk.CallToolResult, any, error) {
			result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: job.Result()}}}
			return result, nil, before(ctx, r.Session)
		})
	return server
}

func ping(ctx context.Context, session *sdk.ServerSession) error { return session.Ping(ctx, nil) }

func serveSSE(t *testing.T, server *sdk.Server) string {
	return serve(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
}

func TestSSEServerIsMeasuredNamedOrNot(t *testing.T) {
	for variant, noted := range map[string]bool{"transport=sse": false, "": true} {
		eachClient(t, variant, func(t *testing.T, client plan.Client) {
			url := serveSSE(t, workServer(nil, ping))
			rig := armtest.Start(t, protocols,
				plan.Arm{Protocol: "mcp", URL: url, Client: client, Options: options(variant)})
			if counts := runHello(t, rig); counts.RoundTrips != 1 {
				t.Errorf("got %+v", counts)
			} else if client == plan.WireClient {
				// The ping that came first is no part of the call.
				reply := len("event: message\ndata: \n\n") + len(strings.Replace(result(helloResult), "ID", "3", 1))
				if counts.Events != 1 || counts.ResponseBodyBytes != int64(reply) {
					t.Errorf("got %+v, want one event of %d bytes", counts, reply)
				}
			}
			for _, rig := range []*armtest.Rig{rig, reconnect(t, protocols, rig)} {
				if got := rig.Client.Info().Notes; strings.Contains(strings.Join(got, ""), "transport: sse") != noted {
					t.Errorf("got the notes %q", got)
				}
			}
		})
	}
}

func TestSSEClockRunsUntilTheResult(t *testing.T) {
	rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", Options: options("transport=sse")})
	op := newOp(t, workloads.Job{Text: "hello", WorkMS: 50})
	if _, err := rig.Client.Call(op); err != nil || op.Sent.IsZero() || op.Arrived.Sub(op.Sent) < 50*time.Millisecond {
		t.Errorf("sent at %v, arrived at %v: %v", op.Sent, op.Arrived, err)
	}
}

func TestSSESessionIsRenewedWhenItsStreamEnds(t *testing.T) {
	eachClient(t, "sse", func(t *testing.T, client plan.Client) {
		server := workServer(nil, func(context.Context, *sdk.ServerSession) error { return nil })
		arm := plan.Arm{Protocol: "mcp", URL: serveSSE(t, server), Client: client, Options: options("transport=sse")}
		rig := armtest.Start(t, protocols, arm)
		for session := range server.Sessions() {
			_ = session.Close()
		}
		// This call meets the loss unless the client has seen the stream end.
		if _, _, err := rig.Run(arms.Blocking, hello); err != nil && kindOf(err) != arms.SessionLost {
			t.Errorf("got %v", err)
		}
		if runHello(t, rig); rig.Counts().Renewals != 1 {
			t.Errorf("got %+v", rig.Counts())
		}
	})
}

// This server opens its stream for a POST too, and names an endpoint at an address that is not its own.
func TestSSEEndpointStaysOnTheArmsOrigin(t *testing.T) {
	replies := make(chan string, 1)
	arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool {
		if e.URL.RequestURI() == "/messages?id=1" {
			if e.ID != nil {
				replies <- e.usualReply()
			}
			return e.json(http.StatusAccepted, "Accepted")
		}
		for e.event("event: endpoint\ndata: http://server.invalid/messages?id=1"); e.isGET(); {
			select {
			case reply := <-replies:
				e.event("data: " + reply)
			case <-e.Context().Done():
				return true
			}
		}
		<-e.Context().Done()
		return true
	})
	runHello(t, armtest.Start(t, protocols, arm))
}

func TestSessionOutlivesTheSDKsKeepAlive(t *testing.T) {
	eachClient(t, "stateful", func(t *testing.T, client plan.Client) {
		t.Parallel()
		server := workServer(&sdk.ServerOptions{KeepAlive: time.Second}, ping)
		var answered atomic.Int64
		server.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
				result, err := next(ctx, method, request)
				if err == nil && method == "ping" {
					answered.Add(1)
				}
				return result, err
			}
		})
		url := serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
		rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", URL: url, Client: client})
		eventually(t, "two pings were answered", func() bool { return answered.Load() >= 2 })
		if runHello(t, rig); rig.Counts().Renewals != 0 {
			t.Errorf("got %+v", rig.Counts())
		}
	})
}
