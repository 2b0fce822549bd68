package message

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/arms"
)

// Method is an operation, by its name in 1.0.
type Method string

// The operations that this package can ask for. Version 0.3 has no ListTasks.
const (
	SendMessage     Method = "SendMessage"
	StreamMessage   Method = "SendStreamingMessage"
	GetTask         Method = "GetTask"
	CancelTask      Method = "CancelTask"
	ListTasks       Method = "ListTasks"
	GetExtendedCard Method = "GetExtendedAgentCard"
)

// Request is a request in any version and binding. Each method uses the fields that it has.
type Request struct {
	Method Method
	// TaskID and ContextID name the task or the context that the request continues or asks about.
	TaskID, ContextID string
	// History, if set, is the most messages of a task's history to return.
	History *int

	Content Content
	// Metadata is a JSON object, or nil.
	Metadata json.RawMessage
	// AtOnce asks for a reply before the task has ended.
	AtOnce bool
	Hook   *arms.Webhook
	// HookAuth gives the Hook's token as a bearer credential too.
	HookAuth bool

	PageSize  int
	PageToken string
}

// Content is the one part of a message. Exactly one field is set.
type Content struct {
	Text *string
	Data json.RawMessage
	File []byte
}

const fileType = "application/octet-stream"

// TextOrData returns a JSON string as text, and any other JSON value as data.
func TextOrData(value json.RawMessage) Content {
	var text *string
	if json.Unmarshal(value, &text) == nil && text != nil {
		return Content{Text: text}
	}
	return Content{Data: value}
}

func (r *Request) sends() bool { return r.Method == SendMessage || r.Method == StreamMessage }

type sendParams struct {
	Tenant  string `json:"tenant,omitempty"`
	Message struct {
		Kind      Kind            `json:"kind,omitempty"`
		ID        string          `json:"messageId"`
		TaskID    string          `json:"taskId,omitempty"`
		ContextID string          `json:"contextId,omitempty"`
		Role      string          `json:"role"`
		Parts     []Part          `json:"parts,omitempty"`
		Content   []Part          `json:"content,omitempty"`
		Metadata  json.RawMessage `json:"metadata,omitempty"`
	} `json:"message"`
	Configuration struct {
		OutputModes   []string    `json:"acceptedOutputModes,omitzero"`
		History       *int        `json:"historyLength,omitempty"`
		AtOnce        bool        `json:"returnImmediately,omitempty"`
		Blocking      *bool       `json:"blocking,omitempty"`
		Hook          *hookParams `json:"taskPushNotificationConfig,omitempty"`
		HookV03JSON   *hookParams `json:"pushNotificationConfig,omitempty"`
		HookV03Protos *hookParams `json:"pushNotification,omitempty"`
	} `json:"configuration,omitzero"`
}

type hookParams struct {
	arms.Webhook
	Authentication struct {
		Scheme      string   `json:"scheme,omitempty"`
		Schemes     []string `json:"schemes,omitempty"`
		Credentials string   `json:"credentials"`
	} `json:"authentication,omitzero"`
}

// taskParams name a task, or a page of them.
type taskParams struct {
	Tenant    string `json:"tenant,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	History   *int   `json:"historyLength,omitempty"`
	ContextID string `json:"contextId,omitempty"`
	PageSize  int    `json:"pageSize,omitempty"`
	PageToken string `json:"pageToken,omitempty"`
}

// Params returns a request as JSON: the params of JSON-RPC, the body of REST, or the JSON form of gRPC's message.
func (i Interface) Params(r *Request) ([]byte, error) {
	if r.sends() {
		return json.Marshal(i.sendParams(r))
	}
	params := taskParams{
		Tenant: i.Tenant, ID: r.TaskID, History: r.History,
		ContextID: r.ContextID, PageSize: r.PageSize, PageToken: r.PageToken,
	}
	if i.Version == V03 && i.Binding != JSONRPC && r.TaskID != "" {
		params.ID, params.Name = "", "tasks/"+r.TaskID
	}
	return json.Marshal(params)
}

// sendParams has three forms: that of 1.0, that of 0.3 over JSON-RPC, and that of 0.3's protobuf.
func (i Interface) sendParams(r *Request) *sendParams {
	params := &sendParams{Tenant: i.Tenant}
	sent, config := &params.Message, &params.Configuration
	sent.ID, sent.TaskID, sent.ContextID, sent.Role = a2a.NewMessageID(), r.TaskID, r.ContextID, "ROLE_USER"
	sent.Parts, sent.Metadata, config.History = []Part{i.part(r.Content)}, r.Metadata, r.History
	if i.Version == V03 && r.Method == SendMessage {
		config.Blocking = new(!r.AtOnce) // 0.3 names no default
	}
	if i.Older && r.Method == SendMessage {
		config.OutputModes = []string{} // up to 0.2.5, a configuration must have this list
	}
	switch hook := i.hook(r); {
	case i.Version == V10:
		config.AtOnce, config.Hook = r.AtOnce, hook
	case i.Binding == JSONRPC:
		sent.Kind, sent.Role, config.HookV03JSON = Message, "user", hook
	case i.Binding == REST:
		sent.Parts, sent.Content, config.HookV03Protos = nil, sent.Parts, hook
	default:
		config.HookV03Protos = hook
	}
	return params
}

func (i Interface) part(content Content) Part {
	part := Part{Text: content.Text, Data: content.Data}
	switch {
	case content.File != nil && i.Version == V10:
		part.Raw, part.MediaType = content.File, fileType
	case content.File != nil && i.IsV03JSON():
		part.Kind, part.File = "file", &File{Bytes: content.File, MimeType: fileType}
	case content.File != nil:
		part.File = &File{FileWithBytes: base64.StdEncoding.AppendEncode(nil, content.File), MimeType: fileType}
	case content.Data != nil && i.IsV03JSON():
		part.Kind = "data"
	case content.Data != nil && i.Version == V03:
		part.Data = slices.Concat([]byte(`{"data":`), content.Data, []byte("}"))
	case i.IsV03JSON():
		part.Kind = "text"
	}
	return part
}

func (i Interface) hook(r *Request) *hookParams {
	if r.Hook == nil {
		return nil
	}
	hook := &hookParams{Webhook: *r.Hook}
	if auth := &hook.Authentication; r.HookAuth && i.Version == V10 {
		auth.Scheme, auth.Credentials = "Bearer", hook.Token
	} else if r.HookAuth {
		auth.Schemes, auth.Credentials = []string{"Bearer"}, hook.Token
	}
	return hook
}
