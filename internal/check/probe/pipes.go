package probe

import (
	"bufio"
	"encoding/json"
	"slices"
	"time"

	"wirecost/arms"
)

// overPipes sends one JSON-RPC message as a line, and waits for its reply unless it is a notification.
func (s *Subject) overPipes(body []byte) (reply Reply, err error) {
	type envelope struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	var sent envelope
	_ = json.Unmarshal(body, &sent) // our own message
	if s.lines == nil {
		s.lines = bufio.NewScanner(s.Server.Pipes)
		s.lines.Buffer(nil, maxKept)
	}
	// Only closing the pipes ends a read or a write that the server leaves hanging.
	stop := time.AfterFunc(s.Timeout, s.link.Close).Stop
	_, err = s.Server.Pipes.Write(append(slices.Clip(body), '\n'))
	for err == nil && sent.ID != nil && reply.Messages == nil {
		var got envelope
		if !s.lines.Scan() {
			err = arms.Fail(arms.Connection, nil, "the server's output ended")
		} else if json.Unmarshal(s.lines.Bytes(), &got) != nil || got.Method == "" {
			reply.Messages = [][]byte{slices.Clone(s.lines.Bytes())}
		}
	}
	if !stop() {
		err = arms.Fail(arms.Timeout, nil, "no complete reply in time")
	}
	s.Record(Exchange{
		Request: string(body), RequestBytes: int64(len(body)),
		Reply: reply.text(err), ReplyBytes: int64(len(slices.Concat(reply.Messages...))),
	})
	return reply, err
}
