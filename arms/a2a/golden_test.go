package a2a_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	legacy "github.com/a2aproject/a2a-go/a2a"
	pb03 "github.com/a2aproject/a2a-go/a2apb"
	"github.com/a2aproject/a2a-go/v2/a2apb/v0/pbjson"
	pb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"wirecost/arms"
	"wirecost/arms/a2a"
	"wirecost/workloads"
)

var (
	update    = flag.Bool("update", false, "rewrite the golden files")
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)
	loopback  = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	uuid      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// exchange is one request and its reply, above HTTP's framing.
type exchange struct {
	head, request string
	replies       []string
}

// tap is a link that keeps what passes through it.
type tap struct {
	arms.Link
	said []exchange
}

func (l *tap) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	method, version := http.MethodPost, ""
	if request.Method != "" {
		method = request.Method
	}
	for _, header := range request.Headers {
		if header.Name == "A2A-Version" {
			version = header.Value
		}
	}
	one := exchange{head: method + " " + request.URL.RequestURI() + " A2A-Version=" + version}
	one.request = string(request.Body)
	defer func() { l.said = append(l.said, one) }()
	return l.Link.Do(op, request, func(data []byte) error {
		if reply := string(data); request.GRPC {
			one.replies = append(one.replies, reply)
		} else {
			one.replies = append(one.replies, strings.TrimSpace(reply))
		}
		return each(data)
	})
}

// record takes an arm through a blocking call, a status call, a stream and a start with a webhook. The last reply,
// whose state is a race, gives way to the callbacks, which are the JSON of 1.0 in every version and binding.
func record(t *testing.T, words string) []exchange {
	const changes = 4
	posts := make(chan string, changes)
	receiver := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	})
	rig := start(t, words)
	link := &tap{Link: rig.Link}
	client, err := a2a.Protocol.Connect(newOp(t, hello), link, rig.Arm.Config())
	check(t, err)
	link.said = nil

	done, err := client.Call(newOp(t, hello))
	check(t, err)
	_, err = client.Status(newOp(t, hello), done.JobID)
	check(t, err)
	check(t, client.Stream(newOp(t, workloads.Job{Text: "hello", WorkMS: 1, Steps: 1}), func(arms.Update) {}))
	_, err = client.Start(newOp(t, hello), &arms.Webhook{URL: receiver, Token: "token"})
	check(t, err)
	link.said[3].replies = nil
	for range changes {
		link.said[3].replies = append(link.said[3].replies, <-posts)
	}
	return link.said
}

// protoJSON shows a protobuf as JSON, and wants every byte of it to be a field of its type.
func protoJSON(t *testing.T, message string, as any) string {
	decoded := fresh(as).(proto.Message)
	check(t, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(message), decoded))
	if size := proto.Size(decoded); size != len(message) {
		t.Errorf("%T holds %d of %d bytes", as, size, len(message))
	}
	spaced, err := protojson.Marshal(decoded)
	check(t, err)
	var compact bytes.Buffer
	check(t, json.Compact(&compact, spaced))
	return compact.String()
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
		"1.0-grpc":    v10,
		"0.3-grpc": {
			{&pb03.SendMessageRequest{}, &pb03.SendMessageResponse{}}, {&pb03.GetTaskRequest{}, &pb03.Task{}},
			{&pb03.SendMessageRequest{}, &pb03.StreamResponse{}}, {&pb03.SendMessageRequest{}, &pb.StreamResponse{}},
		},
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
				if binding == "grpc" {
					one.request = protoJSON(t, one.request, types[i][0])
				}
				if one.request != "" {
					text.WriteString("> " + one.request + "\n")
					conforms(t, one.request, types[i][0])
				}
				for _, reply := range one.replies {
					if binding == "grpc" && i < 3 { // the last replies are the callbacks
						reply = protoJSON(t, reply, types[i][1])
					}
					text.WriteString("< " + reply + "\n")
					conforms(t, reply, types[i][1])
				}
			}
			got := uuid.ReplaceAllString(timestamp.ReplaceAllString(text.String(), "TIME"), "ID")
			got = loopback.ReplaceAllString(got, "http://receiver")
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
