package mcp

import (
	"encoding/json"
	"strconv"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	progressMethod = "notifications/progress"
)

// toolResult is the result of tools/call.
type toolResult struct {
	ResultType string          `json:"resultType"`
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// text returns the text contents, a line each, or else the structured content.
func (r *toolResult) text() (string, error) {
	text, found := "", false
	for _, part := range r.Content {
		switch {
		case part.Type != "text":
		case found:
			text += "\n" + part.Text
		default:
			text, found = part.Text, true
		}
	}
	if !found {
		text = string(r.Structured)
	}
	switch {
	case r.IsError:
		return "", arms.Fail(arms.JobFailed, []byte(text), "the tool reported an error")
	case r.ResultType == "input_required":
		return "", arms.Fail(arms.JobFailed, nil, "the tool asks for input")
	case r.ResultType != "" && r.ResultType != "complete":
		return "", arms.Fail(arms.Malformed, []byte(r.ResultType), "a result of a type that was not asked for")
	case r.Content == nil && r.Structured == nil:
		return "", arms.Fail(arms.Malformed, nil, "a tool result without content")
	}
	return text, nil
}

type progressParams struct {
	Token   json.RawMessage `json:"progressToken"`
	Message string          `json:"message"`
}

// replyReader reads the messages that answer one request.
type replyReader[R any] struct {
	// id is also the request's progress token.
	id       int64
	progress func(message string)
	result   *R
}

// read returns arms.ErrDone once it has the result.
func (r *replyReader[R]) read(data []byte) error {
	if len(data) == 0 {
		return nil // an empty event prepares a client to resume the stream
	}
	message, err := jsonrpc.Decode[R](data, r.id)
	switch {
	case err != nil:
		return err
	case message.Method == "":
		r.result = message.Result
		return arms.ErrDone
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
