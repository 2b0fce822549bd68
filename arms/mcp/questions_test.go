package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// askingServer has the tool deploy, which asks for a target, and later, which only hands out states.
// For a client with a handshake, the SDK turns the question into elicitation.
func askingServer(revision string) *sdk.Server {
	const form = `{"type":"object","required":["target"],"properties":` +
		`{"target":{"type":"string"},"copies":{"type":"integer","default":2}}}`
	s := sdk.NewServer(&sdk.Implementation{Name: "asks"},
		&sdk.ServerOptions{SupportedProtocolVersions: []string{revision}})
	add := func(name string, handle func(*sdk.CallToolParamsRaw) *sdk.CallToolResult) {
		s.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return handle(r.Params), nil
			})
	}
	say := func(text string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	}
	add("deploy", func(call *sdk.CallToolParamsRaw) *sdk.CallToolResult {
		if reply, ok := call.InputResponses["where"].(*sdk.ElicitResult); ok && call.RequestState == "asked" {
			return say(fmt.Sprint(reply.Action, reply.Content))
		}
		question := &sdk.ElicitParams{Mode: "form", Message: "Where?", RequestedSchema: json.RawMessage(form)}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"where": question}, RequestState: "asked"}
	})
	add("later", func(call *sdk.CallToolParamsRaw) *sdk.CallToolResult {
		if call.RequestState == "xx" {
			return say("done")
		}
		return &sdk.CallToolResult{RequestState: call.RequestState + "x"}
	})
	add("never", func(*sdk.CallToolParamsRaw) *sdk.CallToolResult { return &sdk.CallToolResult{RequestState: "x"} })
	return s
}

// connectTo joins an arm to an SDK server over a transport.
func connectTo(t *testing.T, s *sdk.Server, transport, revision string, arm plan.Arm) *armtest.Rig {
	t.Helper()
	arm.Protocol, arm.Options, arm.Input = "mcp", options("transport="+transport), json.RawMessage("{}")
	only := func(*http.Request) *sdk.Server { return s }
	switch transport {
	case "http":
		arm.URL = serve(t, sdk.NewStreamableHTTPHandler(only,
			&sdk.StreamableHTTPOptions{Stateless: revision == "2026-07-28"}))
		return armtest.Start(t, protocols, arm)
	case "sse":
		arm.URL = serve(t, sdk.NewSSEHandler(only, nil))
		return armtest.Start(t, protocols, arm)
	}
	input, toInput := io.Pipe()
	fromOutput, output := io.Pipe()
	go func() { _ = s.Run(t.Context(), &sdk.IOTransport{Reader: input, Writer: output}) }()
	arm.Command = []string{"server"}
	arm, err := arm.Resolved(protocols)
	if err != nil {
		t.Fatal(err)
	}
	rig, err := armtest.Connect(t, protocols, arm, &server.Server{Pipes: server.JoinPipes(fromOutput, toInput)})
	if err != nil {
		t.Fatal(err)
	}
	return rig
}

func eachWayToAsk(t *testing.T, test func(*testing.T, func(plan.Arm) *armtest.Rig)) {
	for _, way := range []string{
		"http 2026-07-28", "http 2025-11-25", "stdio 2026-07-28", "stdio 2025-11-25", "sse 2025-11-25",
	} {
		transport, revision, _ := strings.Cut(way, " ")
		eachClient(t, way, func(t *testing.T, client plan.Client) {
			test(t, func(arm plan.Arm) *armtest.Rig {
				arm.Client, arm.Call = client, "deploy"
				return connectTo(t, askingServer(revision), transport, revision, arm)
			})
		})
	}
}

func TestAnAnswerCostsARoundTrip(t *testing.T) {
	eachWayToAsk(t, func(t *testing.T, connect func(plan.Arm) *armtest.Rig) {
		rig := connect(plan.Arm{Answer: json.RawMessage(`{"target":1.0,"unasked":true}`)})
		got, counts, err := rig.Run(arms.Blocking, hello)
		if err != nil || got != "acceptmap[copies:2 target:1.0]" || counts.RoundTrips != 2 {
			t.Errorf("got %q in %d round trips, %v", got, counts.RoundTrips, err)
		}
	})
}

func TestAQuestionWithoutItsAnswerFails(t *testing.T) {
	eachWayToAsk(t, func(t *testing.T, connect func(plan.Arm) *armtest.Rig) {
		_, _, err := connect(plan.Arm{Answer: json.RawMessage(`{"tagret":"a"}`)}).Run(arms.Blocking, hello)
		if err == nil || !strings.Contains(err.Error(), "answer lacks") {
			t.Errorf("a wrong field: got %v", err)
		}
		if _, _, err = connect(plan.Arm{}).Run(arms.Blocking, hello); err == nil {
			t.Error("no answer: the call succeeded")
		}
	})
}

func TestAStepHasItsOwnAnswer(t *testing.T) {
	eachWayToAsk(t, func(t *testing.T, connect func(plan.Arm) *armtest.Rig) {
		rig := connect(plan.Arm{StepsAnswer: true})
		for _, target := range []string{"staging", "production"} {
			var calls sync.WaitGroup
			for range 4 {
				op := rig.Op(hello)
				op.Call = &arms.Call{Action: arms.ActionCall, Answer: json.RawMessage(`{"target":"` + target + `"}`)}
				calls.Go(func() {
					if got, err := rig.Client.Call(op); err != nil || !strings.Contains(got.Result, target) {
						t.Errorf("%s: got %q, %v", target, got.Result, err)
					}
				})
			}
			calls.Wait()
		}
	})
}

func TestAStateIsFollowedWithoutAnAnswer(t *testing.T) {
	eachClient(t, "http", func(t *testing.T, client plan.Client) {
		run := func(tool string) (string, int64, error) {
			arm := plan.Arm{Client: client, Call: tool}
			rig := connectTo(t, askingServer("2026-07-28"), "http", "2026-07-28", arm)
			got, counts, err := rig.Run(arms.Blocking, hello)
			return got, counts.RoundTrips, err
		}
		if got, trips, err := run("later"); err != nil || got != "done" || trips != 3 {
			t.Errorf("got %q in %d round trips, %v", got, trips, err)
		}
		if _, trips, err := run("never"); err == nil || !strings.Contains(err.Error(), "asks for input") || trips > 100 {
			t.Errorf("without an end: %d round trips, %v", trips, err)
		}
	})
}

//nolint:staticcheck // roots are deprecated, and hosts still declare them
func TestAnEntryOfAClientsFileDeclaresWhatAHostDoes(t *testing.T) {
	eachClient(t, "stdio", func(t *testing.T, client plan.Client) {
		s := askingServer("2025-11-25")
		connectTo(t, s, "stdio", "", plan.Arm{Client: client, Call: "deploy", From: plan.FromConfig{File: "mcp.json"}})
		for session := range s.Sessions() {
			declared := session.InitializeParams().Capabilities
			roots, err := session.ListRoots(t.Context(), nil)
			if declared.Elicitation == nil || declared.RootsV2 == nil || err != nil || len(roots.Roots) > 0 {
				t.Errorf("declared %+v, and listed %v, %v", declared, roots, err)
			}
			return
		}
		t.Error("no session")
	})
}

func TestTheOfficialClientsCacheIsNeverMeasured(t *testing.T) {
	s, requests := askingServer("2026-07-28"), new(atomic.Int64)
	s.AddResource(&sdk.Resource{URI: "file:///a", Name: "a"},
		func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: "file:///a", Text: "a"}}}, nil
		})
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			switch requests.Add(1); result := result.(type) {
			case *sdk.ReadResourceResult:
				result.TTLMs = 60_000
			case *sdk.ListToolsResult:
				result.TTLMs = 60_000
			}
			return result, err
		}
	})
	rig := connectTo(t, s, "http", "2026-07-28", plan.Arm{Client: plan.SDKClient, Call: "later"})
	for _, call := range []*arms.Call{{Action: arms.ActionRead, Target: "file:///a"}, {Action: arms.ActionList}} {
		before := requests.Load()
		for range 3 {
			op := rig.Op(hello)
			op.Call = call
			if _, err := rig.Client.Call(op); err != nil {
				t.Fatal(err)
			}
		}
		if got := requests.Load() - before; got != 3 {
			t.Errorf("%s: %d of 3 requests reached the server", call.Action, got)
		}
	}
}

func TestATasksQuestionIsAnswered(t *testing.T) {
	extension := options("tasks=extension")
	own := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", Options: extension})
	arm := plan.Arm{
		Protocol: "mcp", Options: extension, URL: own.URL.String(), Input: json.RawMessage(`{"text":"a","ask":true}`),
	}
	if _, _, err := armtest.Start(t, protocols, arm).Run(arms.Polling, hello); err == nil ||
		!strings.Contains(err.Error(), "set answer") {
		t.Errorf("without an answer: got %v", err)
	}
	arm.Answer = json.RawMessage(`{"answer":"yes"}`)
	if got, _, err := armtest.Start(t, protocols, arm).Run(arms.Polling, hello); err != nil || got == "" {
		t.Errorf("got %q, %v", got, err)
	}
}
