package a2a_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	legacy "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2apb/v0/pbjson"
	pb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/workloads"
)

var (
	update    = flag.Bool("update", false, "rewrite the golden files")
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)
	uuid      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// exchange is one request and its reply, above HTTP's framing.
type exchange struct {
	head, request string
	replies       []string
}

// record takes an arm through a blocking call, a status call, a stream and a
// start with a webhook, by way of a proxy. The last reply, whose state is a race,
// gives way to the callbacks, which have the form of 1.0 in both versions.
func record(t *testing.T, words string) []exchange {
	var mu sync.Mutex
	var said []exchange
	upstream := start(t, "").URL
	forward := httputil.NewSingleHostReverseProxy(upstream)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		one := exchange{head: r.Method + " " + r.RequestURI + " A2A-Version=" + r.Header.Get("A2A-Version"),
			request: string(body)}
		for line := range strings.Lines(reply.Body.String()) {
			if line = strings.TrimSpace(strings.TrimPrefix(line, "data:")); strings.HasPrefix(line, "{") {
				one.replies = append(one.replies, line)
			}
		}
		said = append(said, one)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		_, _ = w.Write(reply.Body.Bytes())
	}))
	defer proxy.Close()
	const changes = 4
	posts := make(chan string, changes)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	defer receiver.Close()

	client := armtest.Start(t, protocols, arm(words+",url="+proxy.URL)).Client
	done, err := client.Call(newOp(t, hello))
	check(t, err)
	_, err = client.Status(newOp(t, hello), done.JobID)
	check(t, err)
	check(t, client.Stream(newOp(t, workloads.Job{Text: "hello", WorkMS: 1, Steps: 1}), func(arms.Update) {}))
	_, err = client.Start(newOp(t, hello), &arms.Webhook{URL: receiver.URL, Token: "token"})
	check(t, err)
	mu.Lock()
	defer mu.Unlock()
	said[4].replies = nil
	for range changes {
		said[4].replies = append(said[4].replies, <-posts)
	}
	said[4].request = strings.ReplaceAll(said[4].request, receiver.URL, "http://receiver")
	return said[1:]
}

func TestGoldenTranscripts(t *testing.T) {
	// For each exchange, the types of its request and of its replies.
	v10 := [][2]any{
		{&pb.SendMessageRequest{}, &pb.SendMessageResponse{}}, {&pb.GetTaskRequest{}, &pb.Task{}},
		{&pb.SendMessageRequest{}, &pb.StreamResponse{}}, {&pb.SendMessageRequest{}, &pb.StreamResponse{}},
	}
	for name, types := range map[string][][2]any{
		"1.0-jsonrpc": v10,
		"1.0-rest":    v10,
		"0.3-jsonrpc": {
			{&legacy.MessageSendParams{}}, {&legacy.TaskQueryParams{}},
			{&legacy.MessageSendParams{}}, {&legacy.MessageSendParams{}, &pb.StreamResponse{}},
		},
		"0.3-rest": {
			{&pbjson.SendMessageRequest{}, &pbjson.SendMessageResponse{}}, {nil, &pbjson.Task{}},
			{&pbjson.SendMessageRequest{}, &pbjson.StreamResponse{}},
			{&pbjson.SendMessageRequest{}, &pb.StreamResponse{}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			version, binding, _ := strings.Cut(name, "-")
			var text strings.Builder
			for i, one := range record(t, "version="+version+",binding="+binding) {
				text.WriteString(one.head + "\n")
				if one.request != "" {
					text.WriteString("> " + one.request + "\n")
					conforms(t, one.request, types[i][0])
				}
				for _, reply := range one.replies {
					text.WriteString("< " + reply + "\n")
					conforms(t, reply, types[i][1])
				}
			}
			got := uuid.ReplaceAllString(timestamp.ReplaceAllString(text.String(), "TIME"), "ID")
			path := "testdata/" + name + ".golden"
			if *update {
				check(t, os.WriteFile(path, []byte(got), 0o600))
			}
			want, err := os.ReadFile(path)
			check(t, err)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("-want +got (go test -update rewrites it):\n%s", diff)
			}
		})
	}
}

// conforms reads a message strictly as a generated type. One of the 0.3 types
// must write back every field that it read. A nil type is any 0.3 event.
func conforms(t *testing.T, message string, as any) {
	t.Helper()
	body := []byte(message)
	var envelope struct{ Params, Result json.RawMessage }
	check(t, json.Unmarshal(body, &envelope))
	if inner := slices.Concat(envelope.Params, envelope.Result); len(inner) > 0 {
		body = inner
	}
	var err error
	switch generated := as.(type) {
	case proto.Message:
		check(t, protojson.Unmarshal(body, generated))
		return
	case nil:
		as, err = legacy.UnmarshalEventJSON(body)
	default:
		as = fresh(as)
		err = json.Unmarshal(body, as)
	}
	check(t, err)
	again, err := json.Marshal(as)
	check(t, err)
	var sent, kept any
	check(t, json.Unmarshal(body, &sent))
	check(t, json.Unmarshal(again, &kept))
	if !within(sent, kept) {
		t.Errorf("%T does not hold all of\n%s\nbut only\n%s", as, body, again)
	}
}

func fresh(pointer any) any { return reflect.New(reflect.TypeOf(pointer).Elem()).Interface() }

func within(part, whole any) bool {
	fields, ok := part.(map[string]any)
	if !ok {
		return cmp.Equal(part, whole)
	}
	all, _ := whole.(map[string]any)
	for name, value := range fields {
		if !within(value, all[name]) {
			return false
		}
	}
	return true
}
