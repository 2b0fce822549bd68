package a2a_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	legacy "github.com/a2aproject/a2a-go/a2a"
	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"wirecost/arms"
	"wirecost/arms/a2a"
	"wirecost/internal/drive/armtest"
	"wirecost/workloads"
)

const token = "test-token"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newOp(t *testing.T, job workloads.Job) *arms.Op {
	return &arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute), Job: job}
}

// serve runs the built-in agent with its worker in view.
func serve(t *testing.T, options arms.Options) (url string, worker *workloads.Worker) {
	options, err := a2a.Protocol.Resolve(arms.Config{Options: options})
	check(t, err)
	worker = &workloads.Worker{}
	made, err := a2a.Protocol.Serve(arms.Host{Options: options, Worker: worker, Callbacks: &http.Client{},
		Dir: t.TempDir(), Token: token})
	check(t, err)
	web := httptest.NewServer(made.Handler)
	t.Cleanup(func() { web.Close(); _ = made.Close() })
	return web.URL, worker
}

func waitForRunning(t *testing.T, worker *workloads.Worker, want int64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if _, running := worker.Activity(); running == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%d jobs are running, want %d", running, want)
		}
	}
}

// official is the SDK's client as its users make it, from the card.
func official(t *testing.T, url string) (context.Context, *a2aclient.Client) {
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), url)
	check(t, err)
	client, err := a2aclient.NewFromCard(t.Context(), card)
	check(t, err)
	return a2aclient.AttachServiceParams(t.Context(), a2aclient.ServiceParams{"X-API-Key": {token}}), client
}

func send(ctx context.Context, t *testing.T, client *a2aclient.Client, message *sdk.Message,
	config *sdk.SendMessageConfig) *sdk.Task {
	t.Helper()
	result, err := client.SendMessage(ctx, &sdk.SendMessageRequest{Message: message, Config: config})
	check(t, err)
	return result.(*sdk.Task)
}

func say(text string, metadata map[string]any) *sdk.Message {
	message := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(text))
	message.Metadata = metadata
	return message
}

func TestATasksLifeThroughTheOfficialClient(t *testing.T) {
	for name, options := range map[string]arms.Options{"sdk": nil, "lean": {"store": "lean"},
		"hardened": {"profile": "hardened"}} {
		t.Run(name, func(t *testing.T) {
			url, worker := serve(t, options)
			ctx, client := official(t, url)

			done := send(ctx, t, client, say("hello", nil), nil)
			if got := done.Artifacts[0].Parts[0].Text(); got != hello.Result() {
				t.Errorf("result %q", got)
			}
			_, err := client.CancelTask(ctx, &sdk.CancelTaskRequest{ID: done.ID})
			if !errors.Is(err, sdk.ErrTaskNotCancelable) {
				t.Errorf("cancelling a finished task: %v", err)
			}

			asking := send(ctx, t, client, say("hello", map[string]any{"ask": true}), nil)
			if asking.Status.State != sdk.TaskStateInputRequired ||
				asking.Status.Message.Parts[0].Text() != workloads.Question {
				t.Fatalf("status %+v", asking.Status)
			}
			yes := sdk.NewMessageForTask(sdk.MessageRoleUser, asking, sdk.NewTextPart("yes"))
			answered := send(ctx, t, client, yes, nil)
			if answered.ID != asking.ID || answered.Artifacts[0].Parts[0].Text() != hello.Result()+":yes" ||
				len(answered.History) != 3 {
				t.Errorf("after the answer: %+v", answered)
			}

			long := send(ctx, t, client, say("x", map[string]any{"work_ms": 3_600_000}),
				&sdk.SendMessageConfig{ReturnImmediately: true})
			waitForRunning(t, worker, 1)
			cancelled, err := client.CancelTask(ctx, &sdk.CancelTaskRequest{ID: long.ID})
			if err != nil || cancelled.Status.State != sdk.TaskStateCanceled {
				t.Fatalf("cancel: %+v, %v", cancelled, err)
			}
			waitForRunning(t, worker, 0)

			first, err := client.ListTasks(ctx, &sdk.ListTasksRequest{PageSize: 2})
			check(t, err)
			second, err := client.ListTasks(ctx, &sdk.ListTasksRequest{PageSize: 2, PageToken: first.NextPageToken})
			check(t, err)
			if len(first.Tasks) != 2 || len(second.Tasks) != 1 || second.NextPageToken != "" {
				t.Errorf("pages %+v and %+v", first, second)
			}

			_, err = client.SendMessage(ctx, &sdk.SendMessageRequest{Message: say("x", map[string]any{"steps": -1})})
			if !errors.Is(err, sdk.ErrInvalidParams) {
				t.Errorf("negative steps: %v", err)
			}
			short := send(ctx, t, client, say("x", nil), &sdk.SendMessageConfig{HistoryLength: new(0)})
			if honoured := len(short.History) == 0; honoured != (name == "hardened") {
				t.Errorf("a history length of 0 gave %d messages", len(short.History))
			}
			extended, err := client.GetExtendedAgentCard(ctx, &sdk.GetExtendedAgentCardRequest{})
			if err != nil || len(extended.Skills) != 2 || extended.SupportedInterfaces[0].URL != url+"/" {
				t.Errorf("extended card: %+v, %v", extended, err)
			}
		})
	}
}

func fetch(t *testing.T, method, url, body string, headers ...string) (int, []byte) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, reply
}

func TestTheCardIsReadableInBothVersions(t *testing.T) {
	url, _ := serve(t, nil)
	url += "/.well-known/agent-card.json"
	_, current := fetch(t, http.MethodGet, url, "", "A2A-Version", "1.0")
	check(t, protojson.Unmarshal(current, &a2apb.AgentCard{}))

	_, compatible := fetch(t, http.MethodGet, url, "")
	_, err := a2av0.NewAgentCardParser()(compatible)
	check(t, err)
	var old legacy.AgentCard
	check(t, json.Unmarshal(compatible, &old))
	if len(old.SecuritySchemes) != 3 || old.PreferredTransport != legacy.TransportProtocolJSONRPC ||
		strings.Contains(string(compatible), "GRPC") {
		t.Errorf("card %s", compatible)
	}
}

func TestVersionsAreRoutedByTheirHeader(t *testing.T) {
	url, _ := serve(t, nil)
	for _, c := range []struct{ version, method, code string }{
		{"1.0", "GetTask", "-32001"}, {"1.0.2", "GetTask", "-32001"}, {"", "tasks/get", "-32001"},
		{"0.3", "tasks/get", "-32001"}, {"", "GetTask", "-32601"}, {"9.9", "GetTask", "-32009"},
	} {
		_, reply := fetch(t, http.MethodPost, url,
			`{"jsonrpc":"2.0","id":1,"method":"`+c.method+`","params":{"id":"x"}}`, "A2A-Version", c.version)
		if !strings.Contains(string(reply), `"code":`+c.code) {
			t.Errorf("%+v: %s", c, reply)
		}
	}
}

func TestOnlyTheHardenedProfileGuardsItsCardAndList(t *testing.T) {
	for profile, without := range map[string]int{"default": http.StatusOK, "hardened": http.StatusUnauthorized} {
		url, _ := serve(t, arms.Options{"profile": profile})
		for _, path := range []string{"/extendedAgentCard", "/tasks"} {
			for _, c := range []struct {
				name, value string
				want        int
			}{
				{"X-None", "", without}, {"X-API-Key", "wrong", without}, {"Authorization", "Bearer wrong", without},
				{"X-API-Key", token, http.StatusOK}, {"Authorization", "Bearer " + token, http.StatusOK},
			} {
				status, _ := fetch(t, http.MethodGet, url+path, "", "A2A-Version", "1.0", c.name, c.value)
				if status != c.want {
					t.Errorf("%s %s %+v: status %d", profile, path, c, status)
				}
			}
		}
	}
}

func TestTheTokenEndpointWantsTheSecret(t *testing.T) {
	url, _ := serve(t, arms.Options{"profile": "hardened"})
	for _, secret := range []string{token, "wrong"} {
		_, reply := fetch(t, http.MethodPost, strings.Replace(url, "://", "://client:"+secret+"@", 1)+"/oauth/token",
			"grant_type=client_credentials", "Content-Type", "application/x-www-form-urlencoded")
		if strings.Contains(string(reply), token) != (secret == token) {
			t.Errorf("secret %s: %s", secret, reply)
		}
	}
}

func TestAClientWithoutTheTokenIsRefusedOnEveryBinding(t *testing.T) {
	eachInterface(t, []string{"client=wire", "client=sdk"}, func(t *testing.T, words string) {
		for _, guard := range []string{"profile=hardened", "auth=bearer"} {
			server := start(t, words+","+guard)
			stranger := armtest.Start(t, protocols, arm(words+",url="+server.URL.String()))
			for _, mode := range []arms.Mode{arms.Blocking, arms.Streaming} {
				_, _, err := stranger.Run(mode, hello)
				if failure, ok := errors.AsType[*arms.Failure](err); !ok || failure.Status != http.StatusUnauthorized {
					t.Errorf("%s, %s: %v", guard, mode, err)
				}
			}
		}
	})
}
