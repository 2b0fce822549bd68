package client

import (
	"net/http"

	"wirecost/arms"
)

// SessionHeader carries the id of a session over HTTP.
const SessionHeader = "Mcp-Session-Id"

// httpTransport is Streamable HTTP. It opens no standing stream, since the
// client wants nothing from a server but replies.
type httpTransport struct {
	link    arms.Link
	session string
}

func (t *httpTransport) send(op *arms.Op, r request, each func([]byte) error) error {
	headers := append(make([]arms.Header, 0, 5),
		arms.Header{Name: "Content-Type", Value: "application/json"},
		arms.Header{Name: "Accept", Value: "application/json, text/event-stream"})
	headers = t.identify(headers, r.revision)
	if r.revision == CurrentRevision {
		headers = append(headers, arms.Header{Name: "Mcp-Method", Value: r.method})
		if r.name != "" {
			headers = append(headers, arms.Header{Name: "Mcp-Name", Value: headerValue(r.name)})
		}
		headers = append(headers, r.mirrored...)
	}
	opening := r.revision == ""
	response, err := t.link.Do(op, &arms.Request{Headers: headers, Body: r.body, KeepHeader: opening}, each)
	if opening {
		t.session = response.Header.Get(SessionHeader)
	}
	return err
}

func (t *httpTransport) identify(headers []arms.Header, revision string) []arms.Header {
	if revision != "" {
		headers = append(headers, arms.Header{Name: "Mcp-Protocol-Version", Value: revision})
	}
	if t.session != "" {
		headers = append(headers, arms.Header{Name: SessionHeader, Value: t.session})
	}
	return headers
}

func (t *httpTransport) close(op *arms.Op, revision string) error {
	if t.session == "" {
		return nil
	}
	_, err := t.link.Do(op, &arms.Request{Method: http.MethodDelete, Headers: t.identify(nil, revision)}, ignore)
	if status := failureIn(err).Status; status == http.StatusMethodNotAllowed || status == http.StatusNotFound {
		return nil // the server ends its sessions itself
	}
	return err
}
