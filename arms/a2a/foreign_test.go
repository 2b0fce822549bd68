package a2a_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	grpc03 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpc10 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"google.golang.org/grpc"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
)

// chunked sends its result in two chunks and a second artifact, and ends with a remark.
func chunked(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		text := call.Message.Parts[0].Text()
		first := sdk.NewArtifactEvent(call, sdk.NewTextPart("processed:"))
		for _, event := range []sdk.Event{
			sdk.NewSubmittedTask(call, call.Message),
			first,
			sdk.NewArtifactUpdateEvent(call, first.Artifact.ID, sdk.NewTextPart(text)),
			sdk.NewArtifactEvent(call, sdk.NewTextPart(fmt.Sprint(":", len(text)))),
			sdk.NewStatusUpdateEvent(call, sdk.TaskStateCompleted,
				sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("Done."))),
		} {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// sdkServer has each interface at an address of its own, and gRPC on another port.
func sdkServer(t *testing.T, executor a2asrv.AgentExecutorFunc) string {
	sender := push.NewHTTPPushSender(&push.HTTPSenderConfig{AllowPrivateNetworks: true})
	handler := a2asrv.NewHandler(executor,
		a2asrv.WithPushNotifications(push.NewInMemoryStore(), sender))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	rpc := grpc.NewServer()
	grpc10.NewHandler(handler).RegisterWith(rpc)
	grpc03.NewHandler(handler).RegisterWith(rpc)
	go func() { _ = rpc.Serve(listener) }()
	t.Cleanup(rpc.Stop)

	mux := http.NewServeMux()
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	mux.Handle("/rpc0.3", a2av0.NewJSONRPCHandler(handler))
	mux.Handle("/rpc1.0", a2asrv.NewJSONRPCHandler(handler))
	mux.Handle("/rest0.3/", http.StripPrefix("/rest0.3", a2av0.NewRESTHandler(handler)))
	mux.Handle("/rest1.0/", http.StripPrefix("/rest1.0", a2asrv.NewRESTHandler(handler)))
	card := &sdk.AgentCard{Capabilities: sdk.AgentCapabilities{Streaming: true, PushNotifications: true}}
	for _, version := range []sdk.ProtocolVersion{"0.3", "1.0"} {
		card.SupportedInterfaces = append(card.SupportedInterfaces,
			&sdk.AgentInterface{URL: web.URL + "/rest" + string(version), ProtocolBinding: "HTTP+JSON",
				ProtocolVersion: version},
			&sdk.AgentInterface{URL: web.URL + "/rpc" + string(version), ProtocolBinding: "JSONRPC",
				ProtocolVersion: version},
			&sdk.AgentInterface{URL: listener.Addr().String(), ProtocolBinding: "GRPC", ProtocolVersion: version})
	}
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
	return web.URL
}

func TestAPlainSDKServer(t *testing.T) {
	url := sdkServer(t, chunked)
	eachInterface(t, withBothClients("url="+url), func(t *testing.T, words string) {
		rig := start(t, words)
		for _, mode := range arms.Modes() {
			if result, _, err := rig.Run(mode, hello); err != nil || result != hello.Result() {
				t.Errorf("%s: got %q, %v", mode, result, err)
			}
		}
	})

	rig := start(t, "url="+url)
	_, _, err := rig.Run(arms.Blocking, hello)
	if said := rig.Transcript(); err != nil || !strings.Contains(said, "POST /rest1.0/message:send ") {
		t.Errorf("want the first binding of the newest version; got %v\n%s", err, said)
	}
}

const (
	restCard = `{"supportedInterfaces":[{"url":"SELF/a","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}],` +
		`"capabilities":{"streaming":true}}`
	rpcCard = `{"url":"SELF/a","protocolVersion":"0.3.0","capabilities":{"streaming":true}}`
	answer  = `{"message":{"parts":[{"text":"processed:hello:5"}]}}`
)

// canned serves a card and gives one reply, with status 201, to all else.
func canned(t *testing.T, card, reply string) string {
	return listen(t, cannedHandler(card, reply))
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

func cannedHandler(card, reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, a2asrv.WellKnownAgentCardPath) {
			_, _ = io.WriteString(w, strings.ReplaceAll(card, "SELF", "http://"+r.Host))
			return
		}
		if strings.HasPrefix(reply, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, reply)
	}
}

func task(state string) string {
	return `{"task":{"id":"t","status":{"state":"TASK_STATE_` + state + `"}}}`
}

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func TestRepliesAndFaults(t *testing.T) {
	for _, c := range []struct {
		card, reply string
		want        arms.Kind
	}{
		{restCard, answer, ""},
		{restCard, `{"message":{"content":[{"text":"processed:"},{"text":"hello:5"}]}}`, ""},
		{restCard,
			`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED",` +
				`"message":{"parts":[{"text":"processed:hello:5"}]}}}}`, ""},
		{rpcCard,
			`{"jsonrpc":"2.0","id":1,"result":{"kind":"message",` +
				`"parts":[{"kind":"file","file":{"bytes":"cHJvY2Vzc2VkOmhlbGxvOjU="}}]}}`, ""},
		{restCard, stream(task("WORKING"), answer), arms.Truncated},
		{restCard, task("FAILED"), arms.JobFailed},
		{restCard, task("REJECTED"), arms.JobFailed},
		{restCard, task("CANCELED"), arms.JobFailed},
		{restCard, task("CANCELLED"), arms.JobFailed},
		{restCard, task("AUTH_REQUIRED"), arms.JobFailed},
		{restCard, task("COMPLETED"), arms.WrongResult},
		{restCard, task("WORKING"), arms.Malformed},
		{restCard, task("DREAMING"), arms.Malformed},
		{restCard, `{"task":{"status":{"state":"TASK_STATE_COMPLETED"}}}`, arms.Malformed},
		{restCard, `<html>`, arms.Malformed},
		{restCard, `{}`, arms.Malformed},
		{restCard, ``, arms.Malformed},
		{restCard, stream(task("WORKING")), arms.Truncated},
		{restCard, stream(task("WORKING"), `{"error":{"code":500}}`), arms.RPCError},
		{restCard, stream(task("WORKING"), `{"statusUpdate":{"taskId":"u","status":{"state":"TASK_STATE_COMPLETED"}}}`),
			arms.WrongID},
		{rpcCard, `{"jsonrpc":"2.0","id":2,"result":` + answer + `}`, arms.WrongID},
		{rpcCard, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603}}`, arms.RPCError},
		{rpcCard, `{"jsonrpc":"2.0","method":"ping"}`, arms.Malformed},
	} {
		mode := arms.Blocking
		if strings.HasPrefix(c.reply, "data:") {
			mode = arms.Streaming
		}
		if _, _, err := start(t, "url="+canned(t, c.card, c.reply)).Run(mode, hello); kindOf(err) != c.want {
			t.Errorf("%s: got %s (%v), want %q", c.reply, kindOf(err), err, c.want)
		}
	}
}

func TestTheOfficialClientsFaultsHaveKinds(t *testing.T) {
	for reply, want := range map[string]arms.Kind{`<html>`: arms.Malformed,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32603}}`: arms.RPCError} {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_,
				_ = io.WriteString(w, reply)
		}))
		rig := start(t, "client=sdk,follow=yes,url="+canned(t, strings.Replace(rpcCard, "SELF", web.URL, 1), ""))
		if _, _, err := rig.Run(arms.Blocking, hello); kindOf(err) != want {
			t.Errorf("%s: %v", reply, err)
		}
		web.Close()
	}
}

func TestCards(t *testing.T) {
	// The JavaScript SDK writes its security schemes as it holds them in memory.
	card := strings.Replace(restCard, `"capabilities":{"streaming":true}`,
		`"securitySchemes":{"b":{"scheme":{"$case":"httpAuthSecurityScheme","value":{"scheme":"bearer"}}}}`, 1)
	if lacks := start(t, "url="+canned(t, card, "")).Client.Info().Lacks; len(lacks) != 2 ||
		lacks[arms.Streaming] == "" || lacks[arms.Push] == "" {
		t.Errorf("lacks %v", lacks)
	}
	for _, c := range []struct{ card, words, want string }{
		{"<html>", "", "not an agent card"},
		{"{}", "", "not an agent card"},
		{`{"url":"SELF","protocolVersion":"0.1.0"}`, "", `offers only ["jsonrpc 0.1"]`},
		{`{"url":"ftp://x"}`, "", "not an http or https URL"},
		{`{"url":"SELF","preferredTransport":"HTTP+JSON"}`, "history=0", "cannot tell 0 from unset"},
	} {
		_, err := armtest.Try(t, protocols, arm(c.words+",url="+canned(t, c.card, "")))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.card, err, c.want)
		}
	}
}

func TestACardThatNamesAnotherHost(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this machine has one loopback address:", err)
	}
	other := &httptest.Server{Listener: listener, Config: &http.Server{Handler: cannedHandler("", answer)}}
	other.Start()
	defer other.Close()
	elsewhere := other.URL
	own := canned(t, strings.Replace(restCard, "SELF", elsewhere, 1), answer)
	for follow, want := range map[string]struct{ url, warning string }{"no": {own, "follow: yes"},
		"yes": {elsewhere, "without the arm's headers"}} {
		mine := arm("follow=" + follow + ",url=" + own)
		mine.Headers = map[string]string{"X-Secret": "sesame"}
		rig := armtest.Start(t, protocols, mine)
		rig.Transcript()
		_, _, err := rig.Run(arms.Blocking, hello)
		check(t, err)
		said, warnings := rig.Transcript(), strings.Join(rig.Client.Info().Warnings, "")
		if !strings.Contains(said, "POST /a/message:send ") ||
			!strings.Contains(said, "Host: "+strings.TrimPrefix(want.url, "http://")) ||
			strings.Contains(said, "sesame") != (follow == "no") || !strings.Contains(warnings, want.warning) {
			t.Errorf("follow: %s warned %q and said\n%s", follow, warnings, said)
		}
	}
}

func TestACardThatLeadsAroundTheArmsPathIsReported(t *testing.T) {
	for path, want := range map[string]int{"": 0, "/a": 0, "/route": 1} {
		rig := armtest.Start(t, protocols, arm("url="+canned(t, restCard, answer)+path))
		if warnings := rig.Client.Info().Warnings; len(warnings) != want {
			t.Errorf("%q warned %q", path, warnings)
		}
	}
}

func TestInputAndTenantReachTheWire(t *testing.T) {
	url := canned(t, strings.Replace(restCard, `"url"`, `"tenant":"a/b","url"`, 1), answer)
	for input, want := range map[string]string{`"say {{text}}"`: `[{"text":"say hello"}]`,
		`{"q":"{{text}}"}`: `[{"data":{"q":"hello"}}]`} {
		rig := start(t, "url="+url+",input="+input)
		_, _, err := rig.Run(arms.Blocking, hello)
		if said := rig.Transcript(); err != nil || !strings.Contains(said, want) ||
			!strings.Contains(said, "POST /a/a%2Fb/message:send ") {
			t.Errorf("%s: %v\n%s", input, err, said)
		}
	}
}

func TestCallbacksThatHoldWholeTasks(t *testing.T) {
	client := start(t, "version=0.3").Client
	for body, want := range map[string]arms.Update{
		`{"kind":"task","id":"t","status":{"state":"working"}}`: {JobID: "t", State: arms.Working},
		`{"kind":"task","id":"t","status":{"state":"completed"},` +
			`"artifacts":[{"parts":[{"kind":"text","text":"r"}]}]}`: {JobID: "t", State: arms.Completed, Result: "r"},
	} {
		if got, err := client.Callback([]byte(body)); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}
