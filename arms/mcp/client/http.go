package client

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"wirecost/arms"
)

// SessionHeader carries the id of a session over HTTP.
const SessionHeader = "Mcp-Session-Id"

const (
	// headWait is how long the setup waits for the standing stream to open.
	// Some servers send its head only with the first event.
	headWait = 500 * time.Millisecond
	// reconnectWait is the least time between two attempts at a stream, unless the server names another.
	reconnectWait = time.Second
)

var (
	jsonBody     = arms.Header{Name: "Content-Type", Value: "application/json"}
	acceptEither = arms.Header{Name: "Accept", Value: "application/json, text/event-stream"}
	acceptStream = arms.Header{Name: "Accept", Value: "text/event-stream"}
)

// httpTransport is Streamable HTTP: each request is a POST, whose reply is one message or a stream of them.
type httpTransport struct {
	link  arms.Link
	owner *Session
	// session is set during the handshake, if at all.
	session string
	isLost  atomic.Bool
	// stopListening ends the standing stream.
	stopListening context.CancelFunc
}

func (t *httpTransport) send(op *arms.Op, r request, each func([]byte) error) error {
	post := arms.Request{Headers: t.identify(r.revision, jsonBody, acceptEither), Body: r.body}
	if r.revision == CurrentRevision {
		post.Headers = append(post.Headers, arms.Header{Name: "Mcp-Method", Value: r.method})
		if r.name != "" {
			post.Headers = append(post.Headers, arms.Header{Name: "Mcp-Name", Value: headerValue(r.name)})
		}
		post.Headers = append(post.Headers, r.mirrored...)
	}
	if r.method == initializeMethod {
		post.KeepHeader = true
		post.OnHead = func(response arms.Response) { t.session = response.Header.Get(SessionHeader) }
	}
	if r.opensSession() {
		post.OtherEvent = refuseEndpoint
	}
	if t.owner.options.Foreign {
		post.Urgent = mayBeRequest
	}

	answered := r.id == 0
	receive := func(data []byte) error {
		err := eachInBatch(data, each)
		answered = answered || err != nil
		return err
	}
	response, err := r.linkFor(t.link).Do(op, &post, receive)
	if !answered && r.revision != CurrentRevision && canResume(response, err) {
		err = t.resume(op, r, response, receive, &answered)
	}
	if failure := arms.FailureIn(err); t.session != "" && MeansSessionLost(failure) {
		t.isLost.Store(true)
		return SessionLost(failure)
	}
	return err
}

// identify adds the revision and the session to a request's headers.
func (t *httpTransport) identify(revision string, first ...arms.Header) []arms.Header {
	headers := append(make([]arms.Header, 0, 5), first...)
	if revision != "" {
		headers = append(headers, arms.Header{Name: "Mcp-Protocol-Version", Value: revision})
	}
	if t.session != "" {
		headers = append(headers, arms.Header{Name: SessionHeader, Value: t.session})
	}
	return headers
}

// canResume reports whether the server closed a stream on purpose, and left an event id to go on from.
func canResume(response arms.Response, err error) bool {
	kind := arms.FailureIn(err).Kind
	dropped := kind == arms.Truncated || kind == arms.Connection
	return response.LastEventID != "" && (err == nil || dropped && response.Retry > 0)
}

// resume fetches the rest of a reply. The wait and the further requests are part of the call.
func (t *httpTransport) resume(
	op *arms.Op, r request, closed arms.Response, receive func([]byte) error, answered *bool,
) error {
	ctx, cancel := Context(op)
	defer cancel()
	for wait := closed.Retry; pause(ctx, wait); {
		get := t.streamRequest(r.revision, closed.LastEventID)
		response, err := r.linkFor(t.link).Do(op, get, receive)
		if arms.FailureIn(err).Status == http.StatusMethodNotAllowed || err == nil && !response.Stream {
			return arms.Fail(arms.Truncated, nil, "the reply to %s ended early, and cannot be resumed", r.method)
		}
		closed.Retry = cmp.Or(response.Retry, closed.Retry)
		if wait = closed.Retry; response.LastEventID == "" || response.LastEventID == closed.LastEventID {
			wait = cmp.Or(wait, reconnectWait) // there was nothing new
		}
		closed.LastEventID = cmp.Or(response.LastEventID, closed.LastEventID)
		if *answered || !canResume(closed, err) {
			return err
		}
	}
	return ContextError(ctx)
}

func (t *httpTransport) streamRequest(revision, lastEventID string) *arms.Request {
	headers := t.identify(revision, acceptStream)
	if lastEventID != "" {
		headers = append(headers, arms.Header{Name: "Last-Event-ID", Value: lastEventID})
	}
	return &arms.Request{Method: http.MethodGet, Headers: headers, Urgent: mayBeRequest}
}

// listen holds the standing stream, on which a server sends what belongs to no
// call. A server that pings there ends the session if nobody answers.
func (t *httpTransport) listen(op *arms.Op, revision string) {
	var listening context.Context
	listening, t.stopListening = context.WithCancel(context.WithoutCancel(op.Context))
	opening, opened := context.WithCancel(op.Context)
	go func() {
		defer opened()
		var last arms.Response
		for {
			began, get := time.Now(), t.streamRequest(revision, last.LastEventID)
			get.Standing, get.OnHead = true, func(arms.Response) { opened() }
			response, _ := t.link.Side().Do(&arms.Op{Context: listening}, get, func(data []byte) error {
				for _, message := range readEnvelopes(data) {
					if message.isRequest() {
						_ = t.owner.serve(t, revision, nil, message) // the server is told of an error
					}
				}
				return nil
			})
			opened()
			last.LastEventID = cmp.Or(response.LastEventID, last.LastEventID)
			last.Retry = cmp.Or(response.Retry, last.Retry)
			if offersNoStream(response) || !pause(listening, cmp.Or(last.Retry, reconnectWait-time.Since(began))) {
				return
			}
		}
	}()
	pause(opening, headWait)
}

// offersNoStream tells a final answer to a GET from a stream that ended, or from a server that is busy.
func offersNoStream(response arms.Response) bool {
	switch response.Status {
	case http.StatusConflict, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	}
	return response.Status != 0 && !response.Stream
}

func (t *httpTransport) post(revision string, body []byte) {
	t.owner.sender.send(&arms.Request{Headers: t.identify(revision, jsonBody, acceptEither), Body: body})
}

func (t *httpTransport) lost() bool { return t.isLost.Load() }

func (t *httpTransport) close(op *arms.Op, revision string) error {
	if t.stopListening != nil {
		t.stopListening()
	}
	if t.session == "" || t.lost() {
		return nil
	}
	_, err := t.link.Do(op, &arms.Request{Method: http.MethodDelete, Headers: t.identify(revision)}, ignore)
	if failure := arms.FailureIn(err); failure.Status == http.StatusMethodNotAllowed || MeansSessionLost(failure) {
		return nil // the server ends its sessions itself
	}
	return err
}

// MeansSessionLost reads the refusal of a request that named a session. The
// specification asks for 404, but many servers say 400 and explain in words.
func MeansSessionLost(failure arms.Failure) bool {
	return failure.Status == http.StatusNotFound ||
		failure.Status == http.StatusBadRequest && strings.Contains(strings.ToLower(failure.Reply), "session")
}

// SessionLost restates such a refusal as the failure of the call that met the loss.
func SessionLost(refusal arms.Failure) error {
	refusal.Kind, refusal.Message = arms.SessionLost, "the server has lost the session ("+refusal.Message+")"
	return &refusal
}

// errEndpoint stops a POST that a server of the SSE transport took for the start of its stream.
var errEndpoint = arms.Fail(arms.Malformed, nil, "the reply is an endpoint event of the SSE transport")

func refuseEndpoint(eventType string, _ []byte) error {
	if eventType == endpointEvent {
		return errEndpoint
	}
	return nil
}

// pause returns false if the context ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
