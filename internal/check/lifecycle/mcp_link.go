package lifecycle

import (
	"errors"
	"fmt"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/probe"
)

// evidenceLink sends the MCP client's HTTP requests as a probe's, so that they are kept as evidence.
type evidenceLink struct {
	arms.Link
	subject *probe.Subject
	// hangUp, if set, drops the request in flight when it closes.
	hangUp <-chan struct{}
}

func (l *evidenceLink) Do(_ *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	reply, err := l.subject.Do(probe.Request{Request: *request, Signed: true, HangUp: l.hangUp, Each: each})
	if id := reply.Header.Get(client.SessionHeader); id != "" {
		l.subject.Conceal(id)
	}
	return reply.Response, err
}

// trace keeps the evidence of a server on pipes, whose messages do not pass through Do.
func (l *evidenceLink) trace(request, reply []byte, err error) {
	if l.URL() != nil {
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
