package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	a2agrpc "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

func listen(t *testing.T, handler http.Handler) string {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

func wantNoFailure(t *testing.T, result *probe.Verdicts) {
	t.Helper()
	for _, check := range result.Where(func(check probe.Check) bool { return check.Verdict == probe.Fails }) {
		t.Errorf("%s fails: %s\n%s", check.ID, check.Summary, check.Transcript())
	}
}

func TestAConformingAgentFailsNothing(t *testing.T) {
	t.Parallel()
	settings := live.Settings{Timeout: patient}
	settings.Jobs = probe.Jobs{Long: probe.Job(`{"text":"long"}`), Question: probe.Job(`{"text":"ask"}`)}
	checkAgent := func(agent *unusualAgent, credential string) *probe.Verdicts {
		result := checkThrough(t, "a2a,url="+listen(t, agent)+credential, nil, settings)
		wantNoFailure(t, result)
		return result
	}

	result := checkAgent(&unusualAgent{}, ",token="+token)
	for _, id := range strings.Fields("01 02 03 05 06 07 08 11 12 version-missing version-unknown history") {
		want(t, result, "a2a-"+id, probe.Holds, "")
	}
	want(t, result, "a2a-09", probe.Conditional, "^jsonrpc 0.3: .*opens with a message")
	want(t, result, "a2a-10", probe.Conditional, "^jsonrpc 0.3: .*lack the Authorization")
	want(t, result, "job-unknown", probe.Holds, "")

	want(t, checkAgent(&unusualAgent{noContexts: true}, ",token="+token), "a2a-08", probe.Conditional, "no contexts")
	for _, credential := range []string{"", ",token=a-wrong-one"} {
		want(t, checkAgent(&unusualAgent{}, credential), "a2a-02", probe.Untested, "valid credential")
	}
	// Only a blocking call can bring the result of a task that is dropped at its end.
	settings.Jobs.Question = nil
	result = checkAgent(&unusualAgent{dropsTasks: true}, ",version=1.0,token="+token)
	want(t, result, "a2a-08", probe.Untested, "drops a task")
}

func TestWhatTheSpecificationAllowsIsNoFailure(t *testing.T) {
	t.Parallel()
	card := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the credential followed a redirect")
		}
		_, _ = io.WriteString(w, unusualCard)
	}))
	redirect := func(to string) fault {
		return on("agent-card", func(w http.ResponseWriter, r *http.Request, _ string, _ http.Handler) {
			http.Redirect(w, r, to, http.StatusMovedPermanently)
		})
	}
	atOldPath := func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		r.URL.Path = strings.NewReplacer("agent.json", "agent-card.json", "agent-card.json", "x").Replace(r.URL.Path)
		next.ServeHTTP(w, r)
	}
	for _, b := range []breach{
		{id: "a2a-01", verdict: probe.Holds, fault: redirect(card)},
		{id: "a2a-01", verdict: probe.Untested, words: "another host", fault: redirect("http://elsewhere.invalid/")},
		{id: "a2a-01", verdict: probe.Conditional, words: "agent.json", fault: atOldPath},
		{id: "a2a-02", verdict: probe.Untested, words: "Raise --timeout", timeout: brief,
			fault: on(`"SendMessage"`, silence)},
		{id: "a2a-02", verdict: probe.Untested, words: "rate limit",
			fault: on(`"SendMessage"`, answer(http.StatusTooManyRequests, ""))},
		{id: "a2a-02", verdict: probe.Untested, words: "refuses the message with -32050",
			fault: func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
				refuse := editReply(`"result":.*`, `"error":{"code":-32050}}`)
				on("agent-card", editReply("securitySchemes", "x"))(w, r, call,
					http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { refuse(w, r, call, next) }))
			}},
		{id: "a2a-05", verdict: probe.Conditional, words: "too quick", fault: editRequest("returnImmediately", "x")},
	} {
		arm := "a2a,binding=jsonrpc,version=1.0,token=" + token + ",url=" + serve(t, "a2a", b.fault)
		settings := live.Settings{Timeout: cmp.Or(b.timeout, patient), Only: []string{b.id}}
		want(t, checkThrough(t, arm, nil, settings), b.id, b.verdict, b.words)
	}
}

func TestAnInterfaceThatOnlyTheArmNamesIsTriedAndNotBlamed(t *testing.T) {
	t.Parallel()
	settings := live.Settings{Timeout: patient, Only: []string{"a2a-02"}}
	unlisted := serve(t, "a2a", on("agent-card", editReply(`HTTP\+JSON`, "JSONRPC")))
	want(t, checkThrough(t, "a2a,binding=rest,url="+unlisted, nil, settings), "a2a-02", probe.Holds, "")
	want(t, checkThrough(t, "a2a,binding=grpc,url="+unlisted, nil, settings), "a2a-02", probe.Untested, "does not list")
}

func TestGRPCErrorsMayFollowHeadersAndTheTableOf100(t *testing.T) {
	t.Parallel()
	rpc := grpc.NewServer(grpc.UnaryInterceptor(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			_ = grpc.SendHeader(ctx, metadata.Pairs("early", "yes"))
			reply, err := next(ctx, request)
			if refusal := status.Convert(err).Proto(); status.Code(err) == codes.FailedPrecondition {
				refusal.Code = int32(codes.Unimplemented)
				err = status.ErrorProto(refusal)
			}
			return reply, err
		}))
	executor := func(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
		return func(yield func(sdk.Event, error) bool) {
			_ = yield(sdk.NewSubmittedTask(call, call.Message), nil) &&
				yield(sdk.NewStatusUpdateEvent(call, sdk.TaskStateCompleted, nil), nil)
		}
	}
	a2agrpc.NewHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(executor))).RegisterWith(rpc)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = rpc.Serve(listener) }()
	defer rpc.Stop()
	address := listen(t, a2asrv.NewStaticAgentCardHandler(&sdk.AgentCard{SupportedInterfaces: []*sdk.AgentInterface{
		sdk.NewAgentInterface(listener.Addr().String(), sdk.TransportProtocolGRPC),
	}}))
	result := checkThrough(t, "a2a,url="+address, nil, live.Settings{Timeout: patient, Only: []string{"a2a-12"}})
	want(t, result, "a2a-12", probe.Holds, "")
	if said := result.Checks[0].Transcript(); !strings.Contains(said, "gRPC status 12") {
		t.Errorf("no error had the code of 1.0.0:\n%s", said)
	}
}

// TestAConformingMCPServerFailsNothing has a server that redirects, answers in event streams, gives its errors the
// status 400 and shows a cancellation or an answer only after a while.
func TestAConformingMCPServerFailsNothing(t *testing.T) {
	t.Parallel()
	var stale atomic.Bool
	const plain = tasks + ",response=json"
	address := serve(t, plain, func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		path, moved := strings.CutPrefix(r.URL.Path, "/moved")
		if r.URL.Path = path; !moved {
			http.Redirect(w, r, "/moved"+path, http.StatusTemporaryRedirect)
			return
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		body := strings.TrimSpace(reply.Body.String())
		if stale.Swap(strings.Contains(call, "tasks/cancel") || strings.Contains(call, "tasks/update")) {
			body = regexp.MustCompile(`"status":"\w+"`).ReplaceAllString(body, `"status":"working"`)
		}
		if strings.Contains(body, `"error":`) {
			w.Header().Set("Content-Type", "application/json")
			answer(http.StatusBadRequest, body)(w, r, call, next)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		const log = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"x"}}`
		fmt.Fprintf(w, "id: 1\ndata:\n\ndata: %s\n\ndata: %s\n\n", log, body)
	})
	settings := live.Settings{Timeout: patient, Jobs: probe.Jobs{
		Long: probe.Job(`{"text":"x","work_ms":600000}`), Question: probe.Job(`{"text":"x","ask":true}`),
	}}
	result := checkThrough(t, tasks+",url="+address, nil, settings)
	wantNoFailure(t, result)
	want(t, result, "job-unknown", probe.Holds, "-32602")
	want(t, result, "job-cancel", probe.Conditional, "reported as canceled")
	want(t, result, "job-question", probe.Conditional, "completes the job")
}
