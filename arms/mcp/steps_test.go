package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
)

func stepOp(t *testing.T, action arms.Action, target, input string) *arms.Op {
	op := newOp(t, hello)
	op.Call = &arms.Call{Action: action, Target: target}
	if input != "" {
		op.Call.Input = json.RawMessage(input)
	}
	return op
}

func TestEveryVariantDoesEveryStep(t *testing.T) {
	for _, variant := range []string{
		"", "response=sse", "version=2025-11-25", "session=stateful", "transport=stdio",
		"transport=stdio version=2025-11-25", "transport=sse",
	} {
		eachClient(t, variant, func(t *testing.T, client plan.Client) {
			arm := plan.Arm{Protocol: "mcp", Options: options(variant + " tools=40"), Client: client}
			rig := armtest.Start(t, protocols, arm)
			for want, op := range map[string]*arms.Op{
				`{"name":"get_ticket","description":"Read one`: stepOp(t, arms.ActionList, "", ""),
				"# Planning notes":     stepOp(t, arms.ActionRead, "file:///notes.md", ""),
				"in a hello style":     stepOp(t, arms.ActionPrompt, "summarise", `{"style":"{{text}}"}`),
				"in a plain style":     stepOp(t, arms.ActionPrompt, "summarise", ""),
				"processed:hello:5":    stepOp(t, arms.ActionCall, "work", ""),
				"processed:oh-hello:8": stepOp(t, arms.ActionCall, "", `{"text":"oh-{{text}}"}`),
			} {
				if got, err := rig.Client.Call(op); err != nil || !strings.Contains(got.Result, want) {
					t.Errorf("want %q, got %.80q, %v", want, got.Result, err)
				}
			}
			if _, err := rig.Client.Call(stepOp(t, arms.ActionRead, "file:///none", "")); err == nil {
				t.Error("read a resource that does not exist")
			}
			lister := rig.Client.(arms.Lister)
			if list, err := lister.ListTools(newOp(t, hello)); err != nil || len(list.Tools) != 40 {
				t.Errorf("listed %d tools, %v", len(list.Tools), err)
			}
			if resources, prompts, err := lister.CountOthers(newOp(t, hello)); resources != 1 || prompts != 1 {
				t.Errorf("counted %d resources and %d prompts, %v", resources, prompts, err)
			}
		})
	}
}

func TestBuiltInServerListsAsManyToolsAsAsked(t *testing.T) {
	for setting, want := range map[string]int{"": 5, "tools=1": 1, "tools=6": 6, "tools=1000": 1000} {
		rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", Options: options(setting)})
		if got := len(rig.Client.Info().Tools); got != want {
			t.Errorf("%q lists %d tools", setting, got)
		}
	}
	for _, setting := range []string{"tools=0", "tools=1001"} {
		if _, err := (plan.Arm{Protocol: "mcp", Options: options(setting)}).Resolved(protocols); err == nil {
			t.Errorf("%s was accepted", setting)
		}
	}
}

// connectAgain opens a second session with a rig's server, with another setup.
func connectAgain(t *testing.T, rig *armtest.Rig, setup arms.Setup) (arms.StepClient, *wire.Link) {
	link := wire.NewLink(t.Context(), wire.Config{URL: rig.URL})
	t.Cleanup(link.Close)
	config := rig.Arm.Config()
	config.Call, config.Input, config.Setup, config.Tools = "", nil, setup, rig.Client.Info().Tools
	client, err := mcp.Protocol.Connect(newOp(t, hello), link, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client.(arms.StepClient), link
}

func TestHandshakeAloneStillMirrorsArguments(t *testing.T) {
	_, url := plainServer(t, true, "2026-07-28")
	client, link := connectAgain(t, armtest.Start(t, protocols, echoArm(url, plan.WireClient)), arms.SetupHandshake)
	if trips := link.Counts().RoundTrips; trips != 1 {
		t.Errorf("the setup took %d round trips", trips)
	}
	// The server refuses this call unless the argument is also in a header.
	got, err := client.Call(stepOp(t, arms.ActionCall, "echo", `{"message":"{{text}}"}`))
	if err != nil || got.Result != `{"message":"hello"}` {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEndIsCountedAndEndsTheSession(t *testing.T) {
	eachClient(t, "", func(t *testing.T, kind plan.Client) {
		server, url := plainServer(t, false, "2025-11-25")
		arm := echoArm(url, kind)
		arm.Options = options("version=2025-11-25")
		client, link := connectAgain(t, armtest.Start(t, protocols, arm), arms.SetupList)
		before := link.Counts().RoundTrips
		if err := client.End(newOp(t, hello)); err != nil || link.Counts().RoundTrips != before+1 {
			t.Errorf("took %d round trips, %v", link.Counts().RoundTrips-before, err)
		}
		eventually(t, "only the first session is left", func() bool {
			open := 0
			for range server.Sessions() {
				open++
			}
			return open == 1
		})
	})
}

func TestListsAreReadOverAllPages(t *testing.T) {
	eachClient(t, "", func(t *testing.T, client plan.Client) {
		server, url := plainServer(t, true, "2026-07-28")
		for _, name := range []string{"a", "b", "c"} {
			server.AddResource(&sdk.Resource{URI: "file:///" + name, Name: name}, nil)
		}
		rig := armtest.Start(t, protocols, echoArm(url, client))
		before := rig.Counts()
		list, err := rig.Client.(arms.Lister).ListTools(newOp(t, hello))
		const envelopes = 2 * len(`{"jsonrpc":"2.0","id":1,"result":}`)
		received := int(rig.Counts().Minus(before).ResponseBodyBytes)
		framing := received - envelopes - list.Bytes
		if err != nil || len(list.Tools) != 2 || framing < 0 || framing > 60 {
			t.Errorf("listed %d tools in %d of %d bytes, %v", len(list.Tools), list.Bytes, received, err)
		}
		if resources, prompts, err := rig.Client.(arms.Lister).CountOthers(newOp(t, hello)); resources != 3 ||
			prompts != 0 || err != nil {
			t.Errorf("counted %d resources and %d prompts, %v", resources, prompts, err)
		}
	})
}

func TestCallsAreCheckedBeforeAnyIsSent(t *testing.T) {
	server, url := plainServer(t, true, "2026-07-28")
	for name, schema := range map[string]string{
		"search": `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"}},
			"required":["query"]}`,
		"tree": `{"type":"object","properties":{"top":{"$ref":"#/$defs/node"}},
			"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}}}`,
		"endless": `{"type":"object","allOf":[{"$ref":"#"}]}`,
		"old":     `{"type":"object","$schema":"http://json-schema.org/draft-04/schema#"}`,
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, nil)
	}
	client := armtest.Start(t, protocols, echoArm(url, plan.WireClient)).Client.(arms.StepClient)
	for _, test := range []struct{ tool, input, warning, refusal string }{
		{tool: "search", input: `{"query":"{{text}}","limit":"{{steps}}"}`},
		{tool: "search", warning: `missing properties: ["query"]`},
		{tool: "search", input: `{"query":"x","limit":"ten"}`, warning: `input: limit: type: ten`},
		{tool: "tree", input: `{"top":{"next":1}}`, warning: `want "object"`},
		{tool: "endless"},
		{tool: "old"},
		{tool: "serch", refusal: `the nearest: ["search"]`},
		{tool: "calculate", refusal: `one of ["abacus" "echo" "endless" "old" "search" "tree"]`},
	} {
		warning, err := client.Check(stepOp(t, arms.ActionCall, test.tool, test.input).Call)
		if (warning == "") != (test.warning == "") || !strings.Contains(warning, test.warning) ||
			(err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%+v: got %q, %v", test, warning, err)
		}
	}

	arm := echoArm(url, plan.WireClient)
	arm.Input = json.RawMessage(`{"message":1}`)
	if warnings := armtest.Start(t, protocols, arm).Warnings(); len(warnings) != 1 {
		t.Errorf("an arm's own input got the warnings %q", warnings)
	}
	arm.Input = json.RawMessage(`["hello"]`)
	if _, err := arm.Resolved(protocols); err == nil || !strings.Contains(err.Error(), "object") {
		t.Errorf("an array as arguments: %v", err)
	}
}
