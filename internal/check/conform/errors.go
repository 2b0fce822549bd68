package conform

import (
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

func (p *peer) missingVersion() probe.Outcome {
	const step = "a 1.0 request without the header"
	_, err := p.Announcing("").Send(message.Request{})
	if err == nil {
		return probe.Fails.Because("%s is served as 1.0", step)
	}
	outcome := p.Expect(step, err, message.VersionNotSupported)
	if outcome.Verdict != probe.Fails || probe.Refused(err) == nil {
		return outcome
	}
	// Any other error is right only if it comes from 0.3, which does not know the request.
	_, older := p.AsV03().Send(message.Request{})
	switch {
	case older == nil:
		return probe.Holds.Because("a request without the header is served as 0.3")
	case p.Expect(step, older, message.VersionNotSupported).Verdict == probe.Holds:
		return probe.Holds.Because("a request of 0.3 gives %v", older)
	}
	return probe.Fails.Because("%s, and one of 0.3 gives %v", outcome.Summary, older)
}

func (p *peer) unknownVersion() probe.Outcome {
	_, err := p.Announcing("99.0").Send(message.Request{})
	return p.Expect("a request for version 99.0", err, message.VersionNotSupported)
}

// unknownTask has the form of an id, in case the server checks that first.
const unknownTask = "00000000-0000-4000-8000-000000000000"

func (p *peer) errorCodes() probe.Outcome {
	_, fetched := p.Get(unknownTask, nil)
	_, canceled := p.Cancel(unknownTask)
	outcomes := []probe.Outcome{
		p.ExpectUnknown("fetching an unknown task", fetched, p.first.ID),
		p.ExpectUnknown("cancelling an unknown task", canceled, p.first.ID),
	}
	if p.Version == message.V10 {
		_, err := p.Send(message.Request{TaskID: unknownTask})
		outcomes = append(outcomes, p.ExpectUnknown("a message to an unknown task", err, p.first.ID))
		if p.first.Final() && !p.dropsTasks() {
			_, err = p.Send(message.Request{TaskID: p.first.ID})
			outcomes = append(outcomes, p.Expect("a message to a finished task", err, message.UnsupportedOperation))
		}
	}
	if p.Binding == message.JSONRPC {
		outcomes = append(outcomes, p.Expect("an unknown method", p.NoSuchMethod(), message.MethodNotFound))
	}
	return worst(probe.Holds.Because("each provoked error has its standard code"), outcomes...)
}
