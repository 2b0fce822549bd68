// Package lifecycle follows a job through cancellation, a question and a restart,
// in the same steps on every protocol.
package lifecycle

import (
	"errors"
	"slices"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

var (
	cancelPromise = probe.Promise{ID: "job-cancel", Title: "Cancelling stops the work itself", Level: probe.Unspecified,
		Mend: "Pass the cancellation on to the work, and end the job as canceled."}
	questionPromise = probe.Promise{ID: "job-question", Title: "A job resumes after its question", Level: probe.Unspecified,
		Mend: "Save the work's progress before asking, or make its first part safe to repeat."}
	unknownPromise = probe.Promise{ID: "job-unknown", Title: "An unknown job is a clear error", Level: probe.Unspecified,
		Mend: "Answer with an error that a client can tell from any other."}
	restartPromise = probe.Promise{ID: "job-restart", Title: "A job is accounted for after a restart", Level: probe.Unspecified,
		Mend: "Keep jobs on disk, and at the start resume or fail those that were running."}
)

// Promises lists all that this package tests.
func Promises() []probe.Promise {
	return []probe.Promise{cancelPromise, questionPromise, unknownPromise, restartPromise}
}

// status is what one reply says about a job.
type status struct {
	id    string
	state arms.State
	// asked names the question, where an answer must.
	asked inputRequests
}

func (s status) ended() bool {
	return s.state != arms.Submitted && s.state != arms.Working && s.state != arms.InputRequired
}

func (s status) settled() bool { return s.ended() || s.state == arms.InputRequired }

// counterpart is one way to run a job in the background.
type counterpart interface {
	// start returns at once or, with wait and where the protocol can, when the job has settled.
	start(job probe.Job, wait bool) (status, error)
	status(id string) (status, error)
	cancel(id string) error
	answer(question status, text string) (status, error)
	// restart restarts the server and connects again.
	restart() error
	// unknown judges the error for a job that does not exist.
	unknown(err error) probe.Outcome
}

// way is a counterpart with what a report says of it.
type way struct {
	counterpart
	name string
	// unknownSection is where a specification demands the error for an unknown job.
	unknownSection string
	// skip, if it has a verdict, says why the counterpart cannot be used.
	skip   probe.Outcome
	lesson []Term
	// cancelCall and askInCall are set where a plain call can do so too, without any job.
	cancelCall, askInCall func() probe.Outcome
}

// Run follows jobs on one arm, and returns what its client must learn. Its
// error means that there was no server to test; the checks then say so too.
func Run(s *probe.Subject) (checks []probe.Check, _ []Term, err error) {
	if !slices.ContainsFunc(Promises(), s.Wants) {
		return nil, nil, nil
	}
	var w way
	setup := s.Observe("setup", func() probe.Outcome {
		switch w, err = connect(s); {
		case probe.Denied(err):
			return probe.NoCredential
		case err != nil:
			return probe.Untested.Because("the setup gives %v", err).Advise("See that bench wire works with this arm.")
		}
		return w.skip
	})
	test := func(promise probe.Promise, run func(*probe.Subject, counterpart) probe.Outcome, direct func() probe.Outcome) {
		if !s.Wants(promise) {
			return
		}
		findings := []probe.Finding{setup}
		if setup.Verdict == "" {
			findings[0] = s.Observe(w.name, func() probe.Outcome { return run(s, w.counterpart) })
		}
		if direct != nil {
			findings = append(findings, s.Observe(plainCall, direct))
		}
		checks = append(checks, s.Conclude(promise, findings...))
	}

	demanded := unknownPromise
	if w.unknownSection != "" {
		demanded.Section, demanded.Level = w.unknownSection, probe.Must
	}
	test(cancelPromise, cancel, w.cancelCall)
	test(questionPromise, question, w.askInCall)
	test(demanded, unknown, nil)
	test(restartPromise, restart, nil)
	for i := range w.lesson {
		w.lesson[i].Arm = s.Arm.Name
	}
	return checks, w.lesson, s.Unreachable(err)
}

func connect(s *probe.Subject) (way, error) {
	switch s.Arm.Protocol {
	case "a2a":
		return connectA2A(s)
	case "mcp":
		return connectMCP(s)
	case "http":
		return connectHTTP(s)
	}
	return way{}, errors.New("no probes for this protocol")
}
