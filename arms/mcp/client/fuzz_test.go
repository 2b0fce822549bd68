package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"wirecost/arms"
)

// replies keeps what the client says to a server's requests.
type replies struct {
	transport
	bodies [][]byte
}

func (r *replies) post(_ string, body []byte) { r.bodies = append(r.bodies, body) }

func (r *replies) send(_ *arms.Op, sent request, _ func([]byte) error) error {
	r.post("", sent.body)
	return nil
}

// FuzzReply checks that whatever a server says ends in a result or a Failure.
func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"taskId":"a","status":"completed",` +
		`"result":{"structuredContent":1}}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":{"code":1}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`))
	f.Add([]byte(`{"a":"\n","properties":{"a":{"x-mcp-header":"A"},"properties":{"x-mcp-header":"A\r\nB"}}}`))
	f.Add([]byte(`[{"jsonrpc":"2.0","id":[` + "\n" + `1],"method":"ping"},2]`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"elicitation/create",` +
		`"params":{"requestedSchema":{"properties":{"a":{"type":"string"},"b":{"default":[` + "\n" + `]}}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		classified := func(err error) {
			if failure := new(arms.Failure); err != nil && !errors.As(err, &failure) {
				t.Errorf("an error without a kind: %v", err)
			}
		}
		said, s := &replies{}, &Session{options: Options{Answers: &Answers{Default: []byte(`{"a":1}`)}}}
		reader := replyReader[Task]{id: 1, progress: func(string) {}}
		reader.serve = func(message envelope) error { return s.serve(said, "", &arms.Op{}, message) }
		if err := eachInBatch(data, reader.read); errors.Is(err, arms.ErrDone) {
			classified(reader.result.Err())
			_, err = reader.result.State()
			classified(err)
		} else {
			classified(err)
		}
		for _, message := range readEnvelopes(data) {
			classified(reader.serve(message))
		}
		for _, reply := range said.bodies {
			if !json.Valid(reply) || bytes.ContainsRune(reply, '\n') {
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
