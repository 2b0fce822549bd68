package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

// evidenceLink sends the MCP client's HTTP requests as a probe's, so that they are kept as evidence.
type evidenceLink struct {
	arms.Link
	subject     *live.Subject
	credentials []arms.Header
	// hangUp, if set, drops the request in flight when it closes.
	hangUp  <-chan struct{}
	tracing sync.Mutex
}

func (l *evidenceLink) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	if request.Standing {
		return signedLink{l.Link, l.credentials}.Do(op, request, each)
	}
	reply, err := l.subject.Do(live.Request{Request: *request, WithCredentials: true, HangUp: l.hangUp, Each: each})
	if id := reply.Header.Get(client.SessionHeader); id != "" {
		l.subject.Conceal(id)
	}
	return reply.Response, err
}

// Side implements arms.Link. Side traffic runs in the background and is no probe's evidence.
func (l *evidenceLink) Side() arms.Link { return signedLink{l.Link.Side(), l.credentials} }

// signedLink adds the arm's credentials to each request.
type signedLink struct {
	arms.Link
	credentials []arms.Header
}

func (l signedLink) Side() arms.Link { return signedLink{l.Link.Side(), l.credentials} }

func (l signedLink) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	signed := *request
	signed.Headers = slices.Concat(request.Headers, l.credentials)
	return l.Link.Do(op, &signed, each)
}

// trace keeps as evidence the replies that do not pass through Do.
func (l *evidenceLink) trace(request, reply []byte, err error) {
	l.tracing.Lock()
	defer l.tracing.Unlock()
	if l.URL() != nil {
		l.subject.AddReply(reply)
		return
	}
	exchange := probe.Exchange{
		Request: string(request), RequestBytes: int64(len(request)),
		Reply: string(reply), ReplyBytes: int64(len(reply)),
	}
	if err != nil && reply == nil {
		exchange.Reply = err.Error()
	}
	l.subject.Record(exchange)
}

// probeError restates an error of the MCP client in the terms that the probes judge.
func probeError(err error) error {
	refusal, _ := probe.HTTPRefusal(err)
	if coded, ok := errors.AsType[*client.Error](err); ok {
		if refusal == nil {
			refusal = &probe.Refusal{}
		}
		refusal.Code = fmt.Sprint(coded.Code)
	}
	switch failure, ok := errors.AsType[*arms.Failure](err); {
	case refusal != nil:
		return refusal
	case !ok:
		return err
	case failure.Kind == arms.Malformed || failure.Kind == arms.WrongID:
		return probe.Unreadable("%s", failure.Message)
	default:
		return failure
	}
}
