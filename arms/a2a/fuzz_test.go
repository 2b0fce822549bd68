package a2a

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"

	"wirecost/arms"
)

func FuzzCard(f *testing.F) {
	f.Add([]byte(`{"url":"http://other/a","protocolVersion":"0.3.0","additionalInterfaces":[{"url":"other:1","transport":"GRPC"}]}`))
	f.Add([]byte(`{"supportedInterfaces":[{"url":"//own@other:8","protocolBinding":"GRPC","protocolVersion":"1"},null]}`))
	own := &url.URL{Scheme: "http", Host: "own:80"}
	f.Fuzz(func(t *testing.T, body []byte) {
		read, err := readCard(body)
		if err != nil {
			return
		}
		for _, offered := range read.interfaces() {
			target, _, err := offered.locate(own, false)
			if err == nil && !strings.EqualFold(target.Hostname(), "own") {
				t.Errorf("the load would go to %s unasked", target)
			}
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte(`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"parts":[{"raw":"YQ=="},null]}]}}`))
	f.Add([]byte(`{"kind":"artifact-update","taskId":"t","append":true,"artifact":{"parts":[{"file":{}}]}}`))
	for _, binary := range []string{"", "\x0a\x00", "\x12\x00", "\x1a\x00", "\x22\x00", "\x0a\x0b\x0a\x01t\x1a\x02\x08\x03\x22\x02\x22\x00"} {
		f.Add([]byte(binary))
	}
	fromJSON := func(data []byte) (read *event, err error) {
		read = &event{}
		return read, json.Unmarshal(data, read)
	}
	decoders := []decoder{fromJSON, services[v10].decodeEvent, services[v10].decodeTask, services[v03].decodeEvent, services[v03].decodeTask}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decode := range decoders {
			read, err := decode(data)
			if err != nil {
				continue
			}
			update, err := new(story).next(read, data)
			if _, classified := errors.AsType[*arms.Failure](err); err != nil && !classified {
				t.Errorf("an error without a kind: %v", err)
			}
			if err == nil && update.JobID == "" && update.State != arms.Completed {
				t.Errorf("an unfinished job without a name: %+v", update)
			}
		}
	})
}
