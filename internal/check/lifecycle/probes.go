package lifecycle

import (
	"time"

	"wirecost/arms"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

const (
	noSuchJob = "00000000-0000-4000-8000-000000000000"
	unseen    = "cannot be seen from outside"
)

func follow(s *live.Subject, api jobAPI, job status, until func(status) bool) (status, error) {
	return live.Follow(s, job, func() (status, error) { return api.status(job.id) }, until)
}

// watch compares the work function's counters with their values at its own start.
// Only a built-in server shows them.
type watch struct {
	*live.Subject
	started, running int64
	visible          bool
}

func newWatch(s *live.Subject) watch {
	w := watch{Subject: s}
	w.started, w.running, w.visible = s.Activity()
	return w
}

// until waits for the work to be running, or to have stopped. It hardly pauses at
// first, since the time of the change is a result.
func (w watch) until(running bool) bool {
	for start := time.Now(); time.Since(start) < w.Timeout; {
		_, now, known := w.Activity()
		if known && running == (now > w.running) {
			return true
		}
		if !known || !w.Pause(time.Since(start)/50) {
			break
		}
	}
	return false
}

// stopped judges a cancellation that was sent at the given time.
func (w watch) stopped(sent time.Time) probe.Outcome {
	if !w.until(false) {
		return probe.Fails.Because("the client has cancelled, but the work runs on")
	}
	w.Measures().StopMicros = new(time.Since(sent).Microseconds())
	return probe.Holds.Because("the work stops")
}

// resumed judges a job that has completed after its question.
func (w watch) resumed() probe.Outcome {
	w.NoteTraffic()
	started, _, known := w.Activity()
	if !known {
		return probe.Conditional.Because("the answer completes the job; whether the work began again " + unseen).
			Advise("Look in the server's log for a second start.")
	}
	if w.Measures().Resumed = new(started-w.started == 1); !*w.Measures().Resumed {
		return probe.Conditional.Because("the answer completes the job, but the work begins again")
	}
	return probe.Holds.Because("the work goes on from where it asked")
}

// startLong returns an outcome only if the job is not running.
func startLong(w watch, api jobAPI) (status, probe.Outcome) {
	job, err := api.start(w.Jobs.Long, false)
	switch {
	case err != nil:
		return job, probe.StepFailed("starting the long job", err)
	case job.ended():
		return job, probe.ShortJob
	case w.visible && !w.until(true):
		return job, probe.Untested.Because("the long job's work did not begin in time").Advise("Raise --timeout.")
	}
	return job, probe.Outcome{}
}

func cancel(s *live.Subject, api jobAPI) probe.Outcome {
	if s.Jobs.Long == nil {
		return probe.NoLongJob
	}
	w := newWatch(s)
	job, problem := startLong(w, api)
	if problem.Verdict != "" {
		return problem
	}
	sent := time.Now()
	if err := api.cancel(job.id); err != nil {
		if now, statusErr := api.status(job.id); statusErr == nil && now.ended() && now.state != arms.Canceled {
			return probe.ShortJob
		}
		return probe.StepFailed("cancelling", err)
	}
	outcome := probe.Conditional.Because("the job is reported as canceled; whether its work stopped " + unseen).
		Advise("Look in the server's log for the end of the work.")
	if w.visible {
		if outcome = w.stopped(sent); outcome.Verdict != probe.Holds {
			return outcome
		}
	}
	switch job, err := follow(s, api, job, status.ended); {
	case err != nil:
		return probe.StepFailed("asking about the canceled job", err)
	case job.state != arms.Canceled:
		return probe.Fails.Because("after an accepted cancellation the job is %s", job.state)
	}
	return outcome
}

func question(s *live.Subject, api jobAPI) probe.Outcome {
	if s.Jobs.Question == nil {
		return probe.NoQuestion
	}
	w := newWatch(s)
	job, err := api.start(s.Jobs.Question, true)
	if err == nil {
		job, err = follow(s, api, job, status.atRest)
	}
	switch {
	case err != nil:
		return probe.StepFailed("the job that asks", err)
	case job.state != arms.InputRequired:
		return asksNothing
	}
	if job, err = api.answer(job, s.Jobs.Answer); err == nil {
		job, err = follow(s, api, job, status.ended)
	}
	switch {
	case err != nil:
		return probe.StepFailed("the answer", err)
	case job.state != arms.Completed:
		return probe.Fails.Because("after its answer the job is %s", job.state).Advise(betterAnswer)
	}
	return w.resumed()
}

const betterAnswer = "Supply an --answer that completes the job, or mend the server."

var asksNothing = probe.Untested.Because("the job asks nothing").Advise(probe.NoQuestion.Remedy)

func unknown(_ *live.Subject, api jobAPI) probe.Outcome {
	_, err := api.status(noSuchJob)
	return api.unknown(err)
}

// refuses accepts any clear error for an unknown job, since the application chooses it.
func refuses(err error) probe.Outcome {
	switch refusal := probe.Refused(err); {
	case err == nil:
		return probe.Fails.Because("asking about an unknown job succeeds")
	case refusal == nil || probe.Denied(err) || refusal.Status >= 500:
		return probe.StepFailed("asking about an unknown job", err)
	}
	return probe.Holds.Because("asking about an unknown job gives %v", err)
}

func restart(s *live.Subject, api jobAPI) probe.Outcome {
	switch {
	case !s.CanRestart():
		return live.NoRestart
	case s.Jobs.Long == nil:
		return probe.NoLongJob
	}
	job, problem := startLong(newWatch(s), api)
	if problem.Verdict != "" {
		return problem
	}
	if err := api.restart(); err != nil {
		return probe.StepFailed("the restart", err)
	}
	after, err := api.status(job.id)
	switch {
	case err != nil && api.unknown(err).Verdict == probe.Holds:
		return probe.Conditional.Because("a running job is forgotten: it gives %v, like one that never was", err)
	case err != nil:
		return probe.StepFailed("asking about a job from before the restart", err)
	case after.ended():
		return probe.Holds.Because("a job that was running is reported as %s", after.state)
	}
	defer func() { _ = api.cancel(job.id) }() // only to leave nothing running
	_, _, visible := s.Activity()
	switch {
	case !visible:
		return probe.Conditional.Because("the job is still %s; whether any work is behind that "+unseen, after.state)
	case !(watch{Subject: s}).until(true):
		return probe.Fails.Because("the job is still %s, but no work is behind it", after.state)
	}
	return probe.Holds.Because("a job that was running is taken up again")
}
