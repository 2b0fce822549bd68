package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"wirecost/arms"
)

// deaf drops the answers to a server's requests.
type deaf struct{ transport }

func (deaf) post(string, []byte) {}

// FuzzReply checks that whatever a server says ends in a result or a Failure.
func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"taskId":"a","status":"completed",` +
		`"result":{"structuredContent":1}}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":{"code":1}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`))
	f.Add([]byte(`{"a":"\n","properties":{"a":{"x-mcp-header":"A"},"properties":{"x-mcp-header":"A\r\nB"}}}`))
	f.Add([]byte(`[{"jsonrpc":"2.0","id":[` + "\n" + `1],"method":"ping"},2]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		classified := func(err error) {
			if failure := new(arms.Failure); err != nil && !errors.As(err, &failure) {
				t.Errorf("an error without a kind: %v", err)
			}
		}
		reader := replyReader[Task]{id: 1, progress: func(string) {}, connection: &connection{transport: deaf{}}}
		if err := eachInBatch(data, reader.read); errors.Is(err, arms.ErrDone) {
			classified(reader.result.Err())
			_, err = reader.result.State()
			classified(err)
		} else {
			classified(err)
		}
		for _, message := range readEnvelopes(data) {
			if reply := answer(message.ID, message.Method); !json.Valid(reply) || bytes.ContainsRune(reply, '\n') {
				t.Errorf("an answer that is not one line of JSON: %q", reply)
			}
		}
		for _, header := range mirroredHeaders(findMirrors(data, nil), data) {
			if strings.ContainsAny(header.Name+header.Value, "\r\n\x00") {
				t.Errorf("a header that breaks its line: %q", header)
			}
		}
	})
}
