// Package life follows a job through cancellation, a question and a restart,
// in the same steps on every protocol.
package life

import (
	"errors"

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
	// direct is set where a plain call can also be cancelled, and ask.
	direct *mcpSession
}

// Run follows jobs on one arm, and returns what its client must learn. Its
// error means that there was no server to test.
func Run(s *probe.Subject) ([]probe.Check, []Term, error) {
	var w way
	var err error
	setup := s.Observe("setup", func() probe.Outcome {
		w, err = connect(s)
		return w.skip
	})
	if err := s.Unreachable(err); err != nil {
		return nil, nil, err
	}
	if err != nil {
		setup.Outcome = probe.Untested.Because("the setup gives %s", s.Scrub(err.Error())).Advise("See that bench wire works with this arm.")
		if probe.Denied(err) {
			setup.Outcome = probe.NoCredential
		}
	}
	observe := func(run func(*probe.Subject, counterpart) probe.Outcome) []probe.Finding {
		if setup.Verdict != "" {
			setup.Interface = w.name
			return []probe.Finding{setup}
		}
		return []probe.Finding{s.Observe(w.name, func() probe.Outcome { return run(s, w.counterpart) })}
	}
	cancelled, asked := observe(cancel), observe(question)
	if w.direct != nil {
		cancelled = append(cancelled, s.Observe(plainCall, w.direct.hangUp))
		asked = append(asked, s.Observe(plainCall, w.direct.askAndCallAgain))
	}
	demanded := unknownPromise
	if w.unknownSection != "" {
		demanded.Section, demanded.Level = w.unknownSection, probe.Must
	}
	for i := range w.lesson {
		w.lesson[i].Arm = s.Arm.Name
	}
	return []probe.Check{
		s.Conclude(cancelPromise, cancelled...),
		s.Conclude(questionPromise, asked...),
		s.Conclude(demanded, observe(unknown)...),
		s.Conclude(restartPromise, observe(restart)...),
	}, w.lesson, nil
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
	return way{name: s.Arm.Protocol}, errors.New("no probes for this protocol")
}
