package client

import (
	"bytes"
	"encoding/json"
	"errors"

	"wirecost/arms"
)

// envelope is as much of a message as it takes to see whom the message is for.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  progressParams  `json:"params"`
	Result  present         `json:"result"`
	raw     []byte
}

// present notes that an object has a member, without copying its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

func (e envelope) isRequest() bool { return e.Method != "" && e.ID != nil }

// isSide is true of the server's requests that belong to no call.
func (e envelope) isSide() bool { return e.isRequest() && e.Method != elicitMethod }

// readEnvelopes returns the messages in a line or event. Other text has none, and neither has a log line in JSON.
func readEnvelopes(data []byte) []envelope {
	var messages []envelope
	for _, raw := range splitBatch(data) {
		message := envelope{raw: raw}
		_ = json.Unmarshal(raw, &message) // a member of another type stays empty
		if message.Version != "" || message.ID != nil && message.Result {
			messages = append(messages, message)
		}
	}
	return messages
}

// splitBatch returns the elements of a JSON-RPC batch, which revision 2025-03-26 allows, or else the data itself.
func splitBatch(data []byte) []json.RawMessage {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		var batch []json.RawMessage
		if json.Unmarshal(data, &batch) == nil && len(batch) > 0 {
			return batch
		}
	}
	return []json.RawMessage{data}
}

// eachInBatch passes on all of a batch even after the result, since a request of the server's may follow it.
func eachInBatch(data []byte, each func([]byte) error) (done error) {
	for _, message := range splitBatch(data) {
		if err := each(message); errors.Is(err, arms.ErrDone) {
			done = err
		} else if err != nil {
			return err
		}
	}
	return done
}

// mayBeRequest is a quick test that a server's request always passes.
func mayBeRequest(message []byte) bool {
	return bytes.Contains(message, []byte(`"method"`)) && bytes.Contains(message, []byte(`"id"`))
}
