package message

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
)

// VersionHeader names the version that a client speaks.
const VersionHeader = "A2A-Version"

// Headers returns the headers that name a client's version and the extensions that it takes part in.
// The clients of 0.3 predate the version header.
func Headers(version string, extensions []string) (headers []arms.Header) {
	name := "X-A2A-Extensions"
	if version != V03 {
		headers, name = []arms.Header{{Name: VersionHeader, Value: V10}}, "A2A-Extensions"
	}
	if len(extensions) > 0 {
		headers = append(headers, arms.Header{Name: name, Value: strings.Join(extensions, ",")})
	}
	return headers
}

// Endpoint is an interface at the address where a client reaches it. Many goroutines may use it at once.
type Endpoint struct {
	Interface
	// Target is where requests go, which need not be the URL in the card.
	Target *url.URL

	headers, postHeaders, streamHeaders []arms.Header
	// root is what REST paths start from.
	root, sendURL, streamURL *url.URL
}

// NewEndpoint returns an endpoint whose requests all carry the headers.
func NewEndpoint(at Interface, target *url.URL, headers []arms.Header) *Endpoint {
	e := &Endpoint{Interface: at, Target: target, headers: headers, root: target}
	e.postHeaders = slices.Concat(headers, []arms.Header{{Name: "Content-Type", Value: "application/json"}})
	e.streamHeaders = slices.Concat(e.postHeaders, []arms.Header{{Name: "Accept", Value: "text/event-stream"}})
	if at.Version == V03 {
		e.root = Below(target, "/v1")
	} else if at.Tenant != "" {
		e.root = Below(target, "/"+url.PathEscape(at.Tenant))
	}
	e.sendURL, e.streamURL = Below(e.root, "/message:send"), Below(e.root, "/message:stream")
	return e
}

var rpcNames03 = map[Method]string{
	SendMessage: "message/send", StreamMessage: "message/stream", GetTask: "tasks/get", CancelTask: "tasks/cancel",
	GetExtendedCard: "agent/getAuthenticatedExtendedCard",
}

// Encode returns the HTTP request for r. Only JSON-RPC uses the id, and it also takes methods that A2A lacks.
func (e *Endpoint) Encode(r *Request, id int64) (request *arms.Request, err error) {
	if e.Binding == GRPC {
		return e.encodeGRPC(r)
	}
	request = &arms.Request{URL: e.Target, Headers: e.postHeaders}
	if r.Method == StreamMessage {
		request.Headers = e.streamHeaders
	}
	if e.Binding == REST {
		request.URL = e.restURL(r)
		if !r.sends() && r.Method != CancelTask {
			request.Method, request.Headers = http.MethodGet, e.headers
			return request, nil
		}
	}
	if request.Body, err = e.Params(r); e.Binding == JSONRPC {
		name := string(r.Method)
		if older, renamed := rpcNames03[r.Method]; renamed && e.Version == V03 {
			name = older
		}
		request.Body = jsonrpc.Request(id, name, request.Body)
	}
	return request, err
}

func (e *Endpoint) restURL(r *Request) *url.URL {
	switch r.Method {
	case SendMessage:
		return e.sendURL
	case StreamMessage:
		return e.streamURL
	case CancelTask:
		return Below(e.root, "/tasks/"+url.PathEscape(r.TaskID)+":cancel")
	case GetTask:
		task := Below(e.root, "/tasks/"+url.PathEscape(r.TaskID))
		if r.History == nil {
			return task
		}
		return WithQuery(task, url.Values{"historyLength": {strconv.Itoa(*r.History)}})
	case ListTasks:
		query := url.Values{"contextId": {r.ContextID}, "pageSize": {strconv.Itoa(r.PageSize)}}
		if r.PageToken != "" {
			query.Set("pageToken", r.PageToken)
		}
		return WithQuery(Below(e.root, "/tasks"), query)
	}
	if e.Version == V03 {
		return Below(e.root, "/card")
	}
	return Below(e.root, "/extendedAgentCard")
}

// WithQuery returns an address with more parameters in its query.
func WithQuery(address *url.URL, more url.Values) *url.URL {
	if len(more) == 0 {
		return address
	}
	query, extended := address.Query(), *address
	maps.Copy(query, more)
	extended.RawQuery = query.Encode()
	return &extended
}

// Decode reads one message of the reply to a request for a task or a message. The event refers to data.
func (e *Endpoint) Decode(method Method, id int64, data []byte) (*Event, error) {
	switch e.Binding {
	case GRPC:
		return e.decodeGRPC(method, data)
	case REST:
		return ReadEvent(data)
	}
	reply, err := jsonrpc.Decode[Event](data, id)
	switch {
	case err != nil:
		return nil, err
	case reply.Method != "":
		return nil, arms.Fail(arms.Malformed, data, "a request in place of a reply")
	}
	return reply.Result.unwrap(data)
}

// ReadEvent reads an event that has no JSON-RPC envelope, such as a push notification. The event refers to data.
func ReadEvent(data []byte) (*Event, error) {
	var event Event
	if err := json.Unmarshal(data, &event); err != nil {
		return nil, arms.Fail(arms.Malformed, data, "not an A2A message (%v)", err)
	}
	return event.unwrap(data)
}
