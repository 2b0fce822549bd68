// Package lifecycle checks what happens to a job that is cancelled, asks a
// question, does not exist, or is running when its server restarts.
//
// The four probes are written once, against the jobAPI interface. Each protocol
// has an adapter that implements it: with tasks where the protocol has them, and
// otherwise with the application's own start, status, cancel and answer calls.
// On a built-in server the probes also read the work function's counters, and
// so can tell whether the work itself stopped or began again.
package lifecycle

import (
	"errors"
	"slices"

	"wirecost/arms"
	"wirecost/arms/mcp/client"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

var (
	cancelPromise = probe.Promise{
		ID: "job-cancel", Title: "Cancelling stops the work itself", Level: probe.Unspecified,
		DefaultRemedy: "Pass the cancellation on to the work, and end the job as canceled.",
		Detail: "Only a built-in server shows its work, so any other is at best conditional. " +
			"The time until the work stopped is one observation and no statistic.",
	}
	questionPromise = probe.Promise{
		ID: "job-question", Title: "A job resumes after its question", Level: probe.Unspecified,
		DefaultRemedy: "Save the work's progress before asking, or make its first part safe to repeat.",
		Detail: "Only a built-in server shows whether its work began again, so any other is at best conditional. " +
			"Round trips and bytes leave out the polls that brought no news.",
	}
	unknownPromise = probe.Promise{
		ID: "job-unknown", Title: "An unknown job is a clear error", Level: probe.Unspecified,
		DefaultRemedy: "Answer with an error that a client can tell from any other.",
	}
	restartPromise = probe.Promise{
		ID: "job-restart", Title: "A job is accounted for after a restart", Level: probe.Unspecified,
		DefaultRemedy: "Keep jobs on disk, and at the start resume or fail those that were running.",
	}
)

// Promises lists all that this package tests.
func Promises() []probe.Promise {
	return []probe.Promise{cancelPromise, questionPromise, unknownPromise, restartPromise}
}

// status is what one reply says about a job.
type status struct {
	id    string
	state arms.State
	// asked holds an MCP task's questions, whose keys an answer must repeat.
	asked client.InputRequests
}

func (s status) ended() bool {
	return s.state != arms.Submitted && s.state != arms.Working && s.state != arms.InputRequired
}

// atRest reports whether the job will stay as it is until the client acts.
func (s status) atRest() bool { return s.ended() || s.state == arms.InputRequired }

// jobAPI is how a client runs a job in the background.
type jobAPI interface {
	// start returns at once or, with wait and where the protocol can, when the job is at rest.
	start(job probe.Job, wait bool) (status, error)
	status(id string) (status, error)
	cancel(id string) error
	answer(question status, text string) (status, error)
	// restart restarts the server and connects again.
	restart() error
	// unknown judges the error for a job that does not exist.
	unknown(err error) probe.Outcome
}

// adapter is a jobAPI together with what the report says about it.
type adapter struct {
	jobAPI
	name string
	// unknownSection is where a specification demands the error for an unknown job.
	unknownSection string
	// skip, if it has a verdict, says why the jobAPI cannot be used.
	skip  probe.Outcome
	terms []probe.Term
	// cancelCall and askInCall are further probes, for a protocol whose plain calls can be cancelled or can ask.
	cancelCall, askInCall func() probe.Outcome
	// close, if set, ends what the adapter has opened.
	close func()
}

// jobProbe tests one promise.
type jobProbe func(*live.Subject, jobAPI) probe.Outcome

// Run runs the probes on one arm, and returns what its client must learn. Its
// error means that there was no server to test; the checks then say so too.
func Run(s *live.Subject) (checks []probe.Check, _ []probe.Term, err error) {
	if !slices.ContainsFunc(Promises(), s.Wants) {
		return nil, nil, nil
	}
	var a adapter
	setup := s.Observe("setup", func() probe.Outcome {
		switch a, err = connect(s); {
		case probe.Denied(err):
			return probe.NoCredential
		case err != nil:
			return probe.Untested.Because("the setup gives %v", err).
				Advise("See that bench wire works with this arm.")
		}
		return a.skip
	})
	if a.close != nil {
		defer a.close()
	}
	test := func(promise probe.Promise, run jobProbe, direct func() probe.Outcome) {
		if !s.Wants(promise) {
			return
		}
		findings := []probe.Finding{setup}
		if setup.Verdict == "" {
			findings[0] = s.Observe(a.name, func() probe.Outcome { return run(s, a.jobAPI) })
		}
		if direct != nil {
			findings = append(findings, s.Observe(plainCall, direct))
		}
		checks = append(checks, probe.Conclude(s.Arm.Name, promise, findings...))
	}

	demanded := unknownPromise
	if a.unknownSection != "" {
		demanded.Section, demanded.Level = a.unknownSection, probe.Must
	}
	test(cancelPromise, cancel, a.cancelCall)
	test(questionPromise, question, a.askInCall)
	test(demanded, unknown, nil)
	test(restartPromise, restart, nil)
	for i := range a.terms {
		a.terms[i].Arm = s.Arm.Name
	}
	return checks, a.terms, s.Unreachable(err)
}

func connect(s *live.Subject) (adapter, error) {
	switch s.Arm.Protocol {
	case "a2a":
		return connectA2A(s)
	case "mcp":
		return connectMCP(s)
	case "http":
		return connectHTTP(s)
	}
	return adapter{}, errors.New("no probes for this protocol")
}

func newTerms(contract arms.Contract, values [len(probe.Topics)]string) []probe.Term {
	terms := make([]probe.Term, len(probe.Topics))
	for i, topic := range probe.Topics {
		terms[i] = probe.Term{Topic: topic, Value: values[i], Contract: contract}
	}
	return terms
}
