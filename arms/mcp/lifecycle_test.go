package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

var endless = workloads.Job{Text: "hello", WorkMS: 3_600_000}

// watched starts the built-in server and returns its worker too.
func watched(t *testing.T, variant string, client plan.Client) (rig *armtest.Rig, worker *workloads.Worker) {
	protocol := *mcp.Protocol
	protocol.Serve = func(host arms.Host) (*arms.Server, error) {
		worker = host.Worker
		return mcp.Protocol.Serve(host)
	}
	rig = armtest.Start(t, arms.Set{&protocol}, plan.Arm{Protocol: "mcp", Options: options(variant), Client: client})
	return rig, worker
}

func awaitRunning(t *testing.T, worker *workloads.Worker, want int64) {
	t.Helper()
	eventually(t, "the work began or stopped", func() bool { _, running := worker.Activity(); return running == want })
}

func TestGivingUpStopsTheWork(t *testing.T) {
	for variant, client := range map[string]plan.Client{"": plan.SDKClient, "session=stateful": plan.SDKClient,
		"transport=stdio": plan.WireClient} {
		t.Run(variant, func(t *testing.T) {
			rig, worker := watched(t, variant, client)
			op := newOp(t, endless)
			ctx, cancel := context.WithCancel(op.Context)
			op.Context = ctx
			done := make(chan error)
			go func() { done <- rig.Client.Stream(op, func(arms.Update) {}) }()
			awaitRunning(t, worker, 1)
			cancel()
			if <-done == nil {
				t.Error("an interrupted call succeeded")
			}
			awaitRunning(t, worker, 0)
		})
	}
}

func TestTimeoutStopsTheWork(t *testing.T) {
	for variant, mode := range map[string]arms.Mode{
		"": arms.Blocking, "session=stateful": arms.Blocking, "session=stateful response=sse": arms.Streaming,
		"transport=sse": arms.Blocking, "transport=stdio": arms.Blocking, "tasks=extension": arms.Polling,
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			rig, worker := watched(t, variant, plan.WireClient)
			rig.Timeout = 500 * time.Millisecond
			if _, _, err := rig.Run(mode, endless); kindOf(err) != arms.Timeout {
				t.Errorf("got %v", err)
			}
			awaitRunning(t, worker, 0)
		})
	}
}

func TestPipesOutliveADeadline(t *testing.T) {
	eachClient(t, "stdio", func(t *testing.T, client plan.Client) {
		rig, _ := watched(t, "transport=stdio", client)
		op := newOp(t, endless)
		op.Deadline = time.Now().Add(20 * time.Millisecond)
		if _, err := rig.Client.Call(op); kindOf(err) != arms.Timeout {
			t.Errorf("got %v", err)
		}
		if _, _, err := rig.Run(arms.Blocking, hello); err != nil {
			t.Error(err)
		}
	})
}

func TestOfficialClientAnswersAQuestion(t *testing.T) {
	rig, worker := watched(t, "output=text", plan.WireClient)
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"answer": "yes"}}, nil
		},
	})
	session, err := client.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: rig.URL.String()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(),
		&sdk.CallToolParams{Name: "work", Arguments: workloads.Job{Text: "hello", Ask: true}})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Content) != 1 || result.Content[0].(*sdk.TextContent).Text != "processed:hello:5:yes" ||
		result.StructuredContent != nil {
		t.Errorf("got %+v", result)
	}
	if started, _ := worker.Activity(); started != 2 {
		t.Errorf("the job began %d times, want 2", started)
	}
}

func TestLifeOfATask(t *testing.T) {
	rig, worker := watched(t, "tasks=extension response=json", plan.WireClient)
	capabilities := `{"extensions":{"io.modelcontextprotocol/tasks":{}}}`
	says := func(method, id, members, want string) bool {
		body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"taskId":"` + id + `",` + members +
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientCapabilities":` + capabilities + `}}}`
		request, _ := http.NewRequest(http.MethodPost, rig.URL.String(), strings.NewReader(body))
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {method}, "Mcp-Name": {id},
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return json.Valid(reply) && strings.Contains(string(reply), want)
	}
	expect := func(method, id, members, want string) {
		t.Helper()
		eventually(t, method+" says "+want, func() bool { return says(method, id, members, want) })
	}
	start := func(job workloads.Job) string {
		update, err := rig.Client.Start(newOp(t, job), nil)
		if err != nil {
			t.Fatal(err)
		}
		return update.JobID
	}

	id := start(workloads.Job{Text: "hello", Ask: true})
	expect("tasks/get", id, "", workloads.Question)
	expect("tasks/update", id, `"inputResponses":{"answer":{"action":"accept","content":{"answer":"yes"}}},`,
		`"resultType":"complete"`)
	expect("tasks/get", id, "", "processed:hello:5:yes")
	if started, _ := worker.Activity(); started != 1 {
		t.Errorf("the job began %d times, want 1", started)
	}

	id = start(endless)
	awaitRunning(t, worker, 1)
	expect("tasks/cancel", id, "", `"resultType":"complete"`)
	expect("tasks/get", id, "", `"status":"cancelled"`)
	awaitRunning(t, worker, 0)

	expect("tasks/get", "unknown", "", "-32602")
	capabilities = "{}"
	expect("tasks/get", id, "", "-32021")
}
