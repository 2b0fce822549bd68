package client

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"

	"wirecost/arms"
)

const endpointEvent = "endpoint"

// sseTransport is the HTTP+SSE transport of revision 2024-11-05. A GET opens one
// stream, whose first event names an endpoint. The client posts its messages
// there, and all replies come on the stream. The session ends with the stream.
type sseTransport struct {
	*router
	link     arms.Link
	owner    *Session
	endpoint *url.URL
}

// openSSE returns once the server has named its endpoint.
func openSSE(op *arms.Op, owner *Session) (*sseTransport, error) {
	link := owner.link
	t := &sseTransport{router: newRouter(), link: link, owner: owner}
	named := make(chan struct{})
	get := &arms.Request{Method: http.MethodGet, Headers: []arms.Header{acceptStream}, Standing: true}
	get.SideEvent = func(data []byte) bool {
		return mayBeRequest(data) && slices.ContainsFunc(readEnvelopes(data), envelope.isSide)
	}
	get.OtherEvent = func(eventType string, data []byte) error {
		if eventType != endpointEvent || t.endpoint != nil {
			return nil
		}
		endpoint, err := link.URL().Parse(string(data))
		if err != nil {
			return arms.Fail(arms.Malformed, data, "the endpoint event holds no address")
		}
		// Load goes only where the plan says. Behind a proxy, a server does not know its own address anyway.
		endpoint.Scheme, endpoint.Host = link.URL().Scheme, link.URL().Host
		t.endpoint = endpoint
		close(named)
		return nil
	}
	go t.read(&arms.Op{Context: t.alive, Deadline: op.Deadline}, get)

	ctx, cancel := Context(op)
	defer cancel()
	select {
	case <-named:
		return t, nil
	case <-ctx.Done():
		t.end(arms.Fail(arms.Timeout, nil, "no endpoint event before the deadline"))
	case <-t.alive.Done():
	}
	return nil, context.Cause(t.alive)
}

func (t *sseTransport) read(op *arms.Op, get *arms.Request) {
	_, err := t.link.Do(op, get, func(data []byte) error {
		at := op.Arrived
		messages := readEnvelopes(data)
		if len(messages) == 0 {
			t.skip(arrival{bytes.Clone(data), at})
		}
		for _, message := range messages {
			if !message.isRequest() {
				t.route(message, arrival{bytes.Clone(message.raw), at})
			} else if t.endpoint != nil {
				_ = t.owner.serve(t, "", nil, message) // the server is told of an error
			}
		}
		return nil
	})
	switch {
	case t.endpoint != nil && arms.FailureIn(err).Kind != arms.TooLarge:
		err = arms.Fail(arms.SessionLost, nil, "the server's event stream ended, and the session with it")
	case err == nil:
		err = arms.Fail(arms.Malformed, nil,
			"the reply has no endpoint event (for Streamable HTTP, use transport: http)")
	}
	t.end(err)
}

func (t *sseTransport) send(op *arms.Op, r request, each func([]byte) error) error {
	ctx, cancel := Context(op)
	defer cancel()
	waiter := t.expect(r.id)
	defer t.forget(waiter)
	_, err := r.linkFor(t.link).Do(op, t.message(r.body), ignore)
	if failure := arms.FailureIn(err); MeansSessionLost(failure) {
		err = SessionLost(failure)
		t.end(err)
	}
	if err != nil {
		return err
	}
	return t.await(ctx, op, waiter, each)
}

func (t *sseTransport) message(body []byte) *arms.Request {
	return &arms.Request{URL: t.endpoint, Headers: []arms.Header{jsonBody}, Body: body}
}

func (t *sseTransport) post(_ string, body []byte) { t.owner.sender.send(t.message(body)) }

func (t *sseTransport) lost() bool { return t.alive.Err() != nil }

func (t *sseTransport) close(*arms.Op, string) error {
	t.end(errClosed)
	return nil
}
