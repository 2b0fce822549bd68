package http_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

var protocols = arms.Set{bare.Protocol}

func TestTheBareCallIsAsDocumented(t *testing.T) {
	rig := armtest.Start(t, protocols, plan.Arm{Protocol: "http"})
	_, counts, err := rig.Run(arms.Blocking, workloads.Job{Text: "hello-world"})
	const request = `{"jsonrpc":"2.0","id":1,"method":"work","params":{"text":"hello-world"}}`
	const reply = `{"jsonrpc":"2.0","id":1,"result":{"text":"processed:hello-world:11"}}`
	said := rig.Transcript()
	if err != nil || !strings.Contains(said, "POST / HTTP/1.1") ||
		!strings.Contains(said, request) || !strings.Contains(said, reply) {
		t.Fatalf("%v\n%s", err, said)
	}
	if int(counts.RequestBodyBytes) != len(request) || int(counts.ResponseBodyBytes) != len(reply) ||
		counts.RoundTrips != 1 || counts.Dials != 0 {
		t.Errorf("got %+v", counts)
	}
}

func TestFaultsAreFailuresByKind(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   arms.Kind
	}{
		{200, `{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"no"}}`, arms.RPCError},
		{200, `{"jsonrpc":"2.0","id":2,"result":{"text":"processed:x:1"}}`, arms.WrongID},
		{200, `{"jsonrpc":"2.0","id":1,"result":{"text":"processed:y:1"}}`, arms.WrongResult},
		{200, `{"jsonrpc":"2.0","id":1}`, arms.Malformed},
		{200, `{"id":1,"result":{"text":"processed:x:1"}}`, arms.Malformed},
		{200, `{"jsonrpc":"2.0",`, arms.Malformed},
		{200, `<html>sign in</html>`, arms.Malformed},
		{200, ``, arms.Malformed},
		{503, `<html>busy</html>`, "http_503"},
		{302, `moved`, "http_302"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		for _, client := range []plan.Client{plan.WireClient, plan.SDKClient} {
			rig := armtest.Start(t, protocols, plan.Arm{Protocol: "http", URL: server.URL, Client: client})
			_, _, err := rig.Run(arms.Blocking, workloads.Job{Text: "x"})
			failure, ok := errors.AsType[*arms.Failure](err)
			if !ok || failure.Kind != c.want || (failure.Reply == "") != (c.body == "") {
				t.Errorf("%s client, %s: got %#v, want %s", client, c.body, err, c.want)
			}
		}
		server.Close()
	}
}

func TestAJobCanAskAndBeCancelled(t *testing.T) {
	address := armtest.Start(t, protocols, plan.Arm{Protocol: "http"}).URL.String()
	call := func(method, params string) string {
		request := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
		response, err := http.Post(address, "application/json", strings.NewReader(request))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return string(reply)
	}
	start := func(params string) string { return `{"job":"` + strings.Split(call("start", params), `"`)[11] + `"` }
	await := func(job, want string) {
		t.Helper()
		for range 100_000 {
			if strings.Contains(call("status", job+"}"), want) {
				return
			}
		}
		t.Fatalf("the status never had %s", want)
	}

	asking := start(`{"text":"a","ask":true}`)
	await(asking, workloads.Question)
	call("answer", asking+`,"answer":"yes"}`)
	await(asking, "processed:a:1:yes")

	long := start(`{"text":"a","work_ms":600000}`)
	for _, c := range [][3]string{
		{"cancel", long + "}", `"canceled"`},
		{"status", long + "}", `"canceled"`},
		{"cancel", asking + "}", "has finished"},
		{"answer", asking + "}", "asked nothing"},
		{"status", `{"job":"none"}`, "-32001"},
		{"other", `{}`, "-32601"},
		{"work", `[]`, "-32602"},
	} {
		if reply := call(c[0], c[1]); !strings.Contains(reply, c[2]) {
			t.Errorf("%s %s: got %s", c[0], c[1], reply)
		}
	}
}
