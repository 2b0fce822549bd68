package client

import (
	"errors"
	"strings"
	"testing"

	"wirecost/arms"
)

// FuzzReply checks that whatever a server says ends in a result or a Failure.
func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"taskId":"a","status":"completed",` +
		`"result":{"structuredContent":1}}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":{"code":1}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`))
	f.Add([]byte(`{"a":"\n","properties":{"a":{"x-mcp-header":"A"},"properties":{"x-mcp-header":"A\r\nB"}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		classified := func(err error) {
			if failure := new(arms.Failure); err != nil && !errors.As(err, &failure) {
				t.Errorf("an error without a kind: %v", err)
			}
		}
		reader := replyReader[Task]{id: 1, progress: func(string) {}}
		if err := reader.read(data); errors.Is(err, arms.ErrDone) {
			classified(reader.result.Err())
			_, err = reader.result.State()
			classified(err)
		} else {
			classified(err)
		}
		for _, header := range mirroredHeaders(findMirrors(data, nil), data) {
			if strings.ContainsAny(header.Name+header.Value, "\r\n\x00") {
				t.Errorf("a header that breaks its line: %q", header)
			}
		}
	})
}
