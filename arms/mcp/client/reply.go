package client

import (
	"encoding/json"
	"strconv"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

const progressMethod = "notifications/progress"

type progressParams struct {
	Token   json.RawMessage `json:"progressToken"`
	Message string          `json:"message"`
}

// replyReader reads the messages that answer one request.
type replyReader[R any] struct {
	// id is also the request's progress token.
	id       int64
	progress func(message string)
	serve    func(envelope) error
	result   *R
}

// read returns arms.ErrDone once it has the result.
func (r *replyReader[R]) read(data []byte) error {
	message, err := jsonrpc.Decode[R](data, r.id)
	switch {
	case err != nil:
		return parseError(err, data)
	case message.Method == "":
		r.result = message.Result
		return arms.ErrDone
	case message.ID != nil:
		return r.serve(envelope{ID: message.ID, Method: message.Method, raw: data})
	case message.Method == progressMethod && r.progress != nil:
		var params progressParams
		if err := json.Unmarshal(message.Params, &params); err != nil {
			return arms.Fail(arms.Malformed, data, "not a progress notification")
		}
		if string(params.Token) == strconv.FormatInt(r.id, 10) {
			r.progress(params.Message)
		}
	}
	return nil
}

func ignore([]byte) error { return nil }

// Error is a failure that came with a JSON-RPC error, under any HTTP status.
type Error struct {
	Code  int             `json:"code"`
	Data  json.RawMessage `json:"data"`
	cause error
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// parseError wraps err in an Error if the message is a JSON-RPC error.
func parseError(err error, message []byte) error {
	var reply struct {
		Version string `json:"jsonrpc"`
		Error   *Error `json:"error"`
	}
	if json.Unmarshal(message, &reply) != nil || reply.Version != "2.0" || reply.Error == nil {
		return err
	}
	reply.Error.cause = err
	return reply.Error
}

// withErrorCode looks for a JSON-RPC error in the body of an HTTP error.
func withErrorCode(err error) error {
	if failure := arms.FailureIn(err); failure.Status != 0 {
		return parseError(err, []byte(failure.Body))
	}
	return err
}
