package a2a

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
)

func FuzzCard(f *testing.F) {
	f.Add([]byte(`{"url":"http://other/a","protocolVersion":"0.3.0",` +
		`"additionalInterfaces":[{"url":"other:1","transport":"GRPC"}]}`))
	f.Add([]byte(`{"supportedInterfaces":[{"url":"//own@other:8","protocolBinding":"GRPC",` +
		`"protocolVersion":"1"},null]}`))
	own := &url.URL{Scheme: "http", Host: "own:80"}
	f.Fuzz(func(t *testing.T, body []byte) {
		read, err := message.ReadCard(body)
		if err != nil {
			return
		}
		for _, offered := range read.Interfaces() {
			target, _, err := locate(offered, own, false)
			if err == nil && !strings.EqualFold(target.Hostname(), "own") {
				t.Errorf("the load would go to %s unasked", target)
			}
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte(`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},` +
		`"artifacts":[{"parts":[{"raw":"YQ=="},null]}]}}`))
	f.Add([]byte(`{"kind":"artifact-update","taskId":"t","append":true,"artifact":{"parts":[{"file":{}}]}}`))
	for _, binary := range []string{"", "\x0a\x00", "\x12\x00", "\x1a\x00", "\x22\x00",
		"\x0a\x0b\x0a\x01t\x1a\x02\x08\x03\x22\x02\x22\x00"} {
		f.Add([]byte(binary))
	}
	endpoints := []message.Endpoint{
		{Interface: message.Interface{Binding: message.REST}},
		{Interface: message.Interface{Binding: message.GRPC, Version: message.V10}},
		{Interface: message.Interface{Binding: message.GRPC, Version: message.V03}},
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for i := range 2 * len(endpoints) {
			endpoint, method := endpoints[i/2], []message.Method{message.SendMessage, message.GetTask}[i%2]
			read, err := endpoint.Decode(method, 1, data)
			if err != nil {
				continue
			}
			update, err := new(message.TaskState).Apply(read)
			if _, classified := errors.AsType[*arms.Failure](err); err != nil && !classified {
				t.Errorf("an error without a kind: %v", err)
			}
			if err == nil && update.JobID == "" && update.State != arms.Completed {
				t.Errorf("an unfinished job without a name: %+v", update)
			}
		}
	})
}
