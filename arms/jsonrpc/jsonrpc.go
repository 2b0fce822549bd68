// Package jsonrpc writes JSON-RPC 2.0 requests and checks their replies, for
// every wire client that needs the envelope.
package jsonrpc

import (
	"cmp"
	"encoding/json"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wirecost/arms"
)

// Replies are read by the second version of encoding/json, which takes under half the CPU time of the first.
// lenient lets it accept what the SDKs' clients do.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Request returns a request with params, which is JSON already, or none if nil.
// The method must need no escaping.
func Request(id int64, method string, params []byte) []byte {
	body := make([]byte, 0, len(method)+len(params)+64)
	body = append(body, `{"jsonrpc":"2.0","id":`...)
	body = strconv.AppendInt(body, id, 10)
	body = append(body, `,"method":"`...)
	body = append(body, method...)
	body = append(body, '"')
	if params != nil {
		body = append(body, `,"params":`...)
		body = append(body, params...)
	}
	return append(body, '}')
}

// Error is the error member of a reply.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Message is a reply with a result of type R or, if it has a Method, a
// notification or request from the server.
type Message[R any] struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  *R              `json:"result"`
	Error   *Error          `json:"error"`
}

// Decode reads a message on the way to the reply to request id. Without an
// error, the message has either a Method or that request's Result.
func Decode[R any](data []byte, id int64) (Message[R], error) {
	var message Message[R]
	if err := jsonv2.Unmarshal(data, &message, lenient); err != nil {
		return message, arms.Fail(arms.Malformed, data, "not the expected JSON-RPC message (%v)", err)
	}
	var digits [20]byte
	switch {
	case message.Version != "2.0":
		return message, arms.Fail(arms.Malformed, data, "not a JSON-RPC 2.0 message")
	case message.Method != "":
		return message, nil
	case message.Error != nil:
		return message, arms.Fail(arms.RPCError, data, "JSON-RPC error %d", message.Error.Code)
	case string(message.ID) != string(strconv.AppendInt(digits[:0], id, 10)):
		other := cmp.Or(string(message.ID), "null")
		return message, arms.Fail(arms.WrongID, data, "the reply to request %d has the id %s", id, other)
	case message.Result == nil:
		return message, arms.Fail(arms.Malformed, data, "a reply whose result is missing or null")
	}
	return message, nil
}
