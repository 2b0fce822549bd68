package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
)

// These limit how much is kept of what a server sends.
const (
	maxSummary  = 400
	maxMessages = 10_000
	maxKept     = 16 << 20
)

var errTooLarge = arms.Fail(arms.TooLarge, nil,
	"a reply past the limit of %d events or %d MiB", maxMessages, maxKept>>20)

// Request is one request of a probe.
type Request struct {
	arms.Request
	// WithCredentials adds the arm's headers and token. WithoutCert leaves out its client certificate.
	WithCredentials, WithoutCert bool
	// Shown replaces a binary body in the evidence, and Decode turns each binary message of the reply into text.
	Shown  []byte
	Decode func([]byte) ([]byte, error)
	// Closing HangUp drops the connection while the request is in flight.
	HangUp <-chan struct{}
	// Each, if set, also gets every message as it arrives, as in arms.Link.
	Each func(message []byte) error
}

// Reply is all that came back. It can hold messages even where there was an error.
type Reply struct {
	arms.Response
	Messages [][]byte
}

// Do sends a request, reads its reply to the end and keeps both as evidence.
func (s *Subject) Do(request Request) (Reply, error) {
	link, sent := s.link, request.Request
	if request.WithoutCert {
		link = s.anonymous
	} else if !request.WithCredentials {
		link = s.unsigned
	}
	sent.Method, sent.URL, sent.KeepHeader = cmp.Or(sent.Method, http.MethodPost), cmp.Or(sent.URL, s.Server.URL), true
	head := []string{sent.Method + " " + sent.URL.RequestURI()}
	for _, header := range sent.Headers {
		head = append(head, header.Name+": "+header.Value)
	}
	if request.WithCredentials {
		sent.Headers = slices.Concat(sent.Headers, s.Credentials)
		for _, header := range s.Credentials {
			head = append(head, header.Name+": "+plan.Marker)
		}
	}
	if request.HangUp != nil {
		link = s.linkUntil(request.HangUp)
	}

	var reply Reply
	before, kept := link.Counts(), 0
	each := func(message []byte) (err error) {
		if kept += len(message); len(reply.Messages) == maxMessages || kept > maxKept {
			return errTooLarge
		}
		if message = slices.Clone(message); request.Decode != nil {
			if message, err = request.Decode(message); err != nil {
				return probe.Unreadable("%v", err)
			}
		}
		reply.Messages = append(reply.Messages, message)
		if request.Each != nil {
			return request.Each(message)
		}
		return nil
	}
	// A probe is not timed, so like a setup it follows redirects within the origin and waits out Retry-After.
	err := link.DuringSetup(func() (err error) {
		reply.Response, err = link.Do(s.Op(), &sent, each)
		return err
	})
	if failure, ok := errors.AsType[*arms.Failure](err); ok && len(failure.Body) > len(failure.Reply) {
		// The link's cut may divide a secret, which Scrub would then miss.
		failure.Reply = probe.Excerpt(s.Scrub(failure.Body), probe.MaxEvidence)
	}
	counts := link.Counts().Minus(before)
	if request.Shown == nil {
		request.Shown = sent.Body
	}
	s.Record(probe.Exchange{
		Request: strings.Join(head, "\n") + "\n\n" + string(request.Shown), RequestBytes: counts.RequestBodyBytes,
		Reply: reply.text(err), ReplyBytes: counts.ResponseBodyBytes,
	})
	return reply, err
}

// linkUntil returns a link of its own, since only closing a link drops a request in flight.
func (s *Subject) linkUntil(hangUp <-chan struct{}) *wire.Link {
	ctx, cancel := context.WithCancel(s.ctx)
	go func() {
		<-hangUp
		cancel()
	}()
	return wire.NewLink(ctx, s.config)
}

func (r Reply) text(err error) string {
	var lines []string
	if r.Status/100 == 2 {
		lines = append(lines, fmt.Sprintf("HTTP %d", r.Status))
	}
	for _, message := range r.Messages {
		lines = append(lines, strings.TrimSpace(string(message)))
	}
	if err != nil {
		lines = append(lines, err.Error())
	}
	return strings.Join(lines, "\n")
}

// Record keeps an exchange as evidence for the finding that is being observed.
func (s *Subject) Record(exchange probe.Exchange) {
	exchange.Request = probe.Excerpt(strings.TrimSpace(s.Scrub(exchange.Request)), probe.MaxEvidence)
	exchange.Reply = probe.Excerpt(strings.TrimSpace(s.Scrub(exchange.Reply)), probe.MaxEvidence)
	s.finding.Add(exchange)
}

// AddReply completes the latest exchange with a reply that came on a stream of its own.
func (s *Subject) AddReply(reply []byte) {
	if evidence := s.finding.Evidence; len(evidence) > 0 && len(reply) > 0 {
		last := &evidence[len(evidence)-1]
		last.Reply += "\n" + probe.Excerpt(s.Scrub(string(reply)), probe.MaxEvidence)
		last.ReplyBytes += int64(len(reply))
	}
}
