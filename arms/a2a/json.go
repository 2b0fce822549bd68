package a2a

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
	"wirecost/workloads"
)

// jsonBinding is the wire client for JSON-RPC and REST.
type jsonBinding struct {
	*agent
	link   arms.Link
	lastID atomic.Int64

	sendMethod, streamMethod, getMethod    string
	sendHeaders, streamHeaders, getHeaders []arms.Header
	// root is what REST paths start from.
	root *url.URL
}

func newJSONBinding(link arms.Link, peer *agent) *jsonBinding {
	b := &jsonBinding{agent: peer, link: link, root: peer.target, getHeaders: versionHeader(peer.Version)}
	b.sendHeaders = slices.Concat(b.getHeaders, []arms.Header{{Name: "Content-Type", Value: "application/json"}})
	b.streamHeaders = slices.Concat(b.sendHeaders, []arms.Header{{Name: "Accept", Value: "text/event-stream"}})
	if peer.Version == v03 {
		b.sendMethod, b.streamMethod, b.getMethod = "message/send", "message/stream", "tasks/get"
		b.root = below(b.root, "/v1")
		return b
	}
	b.sendMethod, b.streamMethod, b.getMethod = "SendMessage", "SendStreamingMessage", "GetTask"
	if peer.Tenant != "" {
		b.root = withSegment(b.root, peer.Tenant)
	}
	return b
}

// withSegment appends a name that the server chose, as one segment of a path.
func withSegment(base *url.URL, name string) *url.URL {
	joined := below(base, "/")
	joined.Path += name
	joined.RawPath += url.PathEscape(name)
	return joined
}

type sendRequest struct {
	Tenant        string        `json:"tenant,omitempty"`
	Message       message       `json:"message"`
	Configuration configuration `json:"configuration,omitzero"`
}

type message struct {
	Kind     string   `json:"kind,omitempty"`
	ID       string   `json:"messageId"`
	Role     string   `json:"role"`
	Parts    []part   `json:"parts,omitempty"`
	Content  []part   `json:"content,omitempty"`
	Metadata metadata `json:"metadata,omitzero"`
}

type configuration struct {
	HistoryLength     *int          `json:"historyLength,omitempty"`
	ReturnImmediately bool          `json:"returnImmediately,omitempty"`
	Blocking          *bool         `json:"blocking,omitempty"`
	Hook              *arms.Webhook `json:"taskPushNotificationConfig,omitempty"`
	HookOverJSONRPC03 *arms.Webhook `json:"pushNotificationConfig,omitempty"`
	HookOverREST03    *arms.Webhook `json:"pushNotification,omitempty"`
}

type getRequest struct {
	Tenant        string `json:"tenant,omitempty"`
	ID            string `json:"id"`
	HistoryLength *int   `json:"historyLength,omitempty"`
}

// request spells a job in one of three ways: 1.0 has one JSON form, and 0.3 one for each binding.
func (b *jsonBinding) request(job workloads.Job, how delivery) sendRequest {
	content := b.payload(job)
	only := part{Text: content.text, Data: content.data}
	said := message{ID: a2a.NewMessageID(), Role: "ROLE_USER", Metadata: metadataOf(job)}
	config := configuration{HistoryLength: b.history}
	if b.Version == v03 && !how.stream {
		config.Blocking = new(!how.atOnce) // 0.3 names no default
	}
	switch {
	case b.Version == v10:
		if content.file != nil {
			only.Raw, only.MediaType = content.file, fileType
		}
		said.Parts, config.ReturnImmediately, config.Hook = []part{only}, how.atOnce, how.hook
	case b.Binding == bindingJSONRPC:
		only.Kind = "text"
		if content.file != nil {
			only.Kind, only.File = "file", &file{Bytes: content.file, MimeType: fileType}
		} else if content.data != nil {
			only.Kind = "data"
		}
		said.Kind, said.Role, said.Parts, config.HookOverJSONRPC03 = "message", "user", []part{only}, how.hook
	default:
		if content.file != nil {
			only.File = &file{FileWithBytes: base64.StdEncoding.AppendEncode(nil, content.file), MimeType: fileType}
		} else if content.data != nil {
			only.Data = slices.Concat([]byte(`{"data":`), content.data, []byte("}"))
		}
		said.Content, config.HookOverREST03 = []part{only}, how.hook
	}
	return sendRequest{Tenant: b.Tenant, Message: said, Configuration: config}
}

func (b *jsonBinding) send(op *arms.Op, how delivery, read reader) error {
	method, path, headers := b.sendMethod, "/message:send", b.sendHeaders
	if how.stream {
		method, path, headers = b.streamMethod, "/message:stream", b.streamHeaders
	}
	body, err := json.Marshal(b.request(op.Job, how))
	if err != nil {
		return err
	}
	if b.Binding == bindingJSONRPC {
		return b.call(op, method, body, headers, read)
	}
	return b.rest(op, &arms.Request{URL: below(b.root, path), Headers: headers, Body: body}, read)
}

func (b *jsonBinding) getTask(op *arms.Op, id string, read reader) error {
	if b.Binding == bindingJSONRPC {
		params, _ := json.Marshal(getRequest{Tenant: b.Tenant, ID: id, HistoryLength: b.history}) // strings and numbers always marshal
		return b.call(op, b.getMethod, params, b.sendHeaders, read)
	}
	target := withSegment(below(b.root, "/tasks"), id)
	if b.history != nil {
		query := target.Query()
		query.Set("historyLength", strconv.Itoa(*b.history))
		target.RawQuery = query.Encode()
	}
	return b.rest(op, &arms.Request{Method: http.MethodGet, URL: target, Headers: b.getHeaders}, read)
}

func (b *jsonBinding) call(op *arms.Op, method string, params []byte, headers []arms.Header, read reader) error {
	id := b.lastID.Add(1)
	request := &arms.Request{URL: b.target, Headers: headers, Body: jsonrpc.Request(id, method, params)}
	_, err := b.link.Do(op, request, func(data []byte) error {
		reply, err := jsonrpc.Decode[event](data, id)
		if err != nil {
			return err
		}
		if reply.Method != "" {
			return arms.Fail(arms.Malformed, data, "a request in place of a reply")
		}
		return read(reply.Result, data)
	})
	return err
}

func (b *jsonBinding) rest(op *arms.Op, request *arms.Request, read reader) error {
	_, err := b.link.Do(op, request, func(data []byte) error {
		var reply event
		if err := json.Unmarshal(data, &reply); err != nil {
			return arms.Fail(arms.Malformed, data, "not an A2A reply (%v)", err)
		}
		return read(&reply, data)
	})
	return err
}

func (*jsonBinding) close() error { return nil }
