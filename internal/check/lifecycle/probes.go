package lifecycle

import (
	"time"

	"wirecost/arms"
	"wirecost/internal/check/probe"
)

const noSuchJob = "00000000-0000-4000-8000-000000000000"

// follow polls a job until it meets a condition or the time is up.
func follow(s *probe.Subject, c counterpart, job status, until func(status) bool) (_ status, err error) {
	if id := job.id; !until(job) {
		s.Await(func() bool {
			job, err = c.status(id)
			return err != nil || until(job)
		})
	}
	return job, err
}

// watch sees the work function's counts move. On someone else's server it is blind.
type watch struct {
	*probe.Subject
	started, running int64
	sees             bool
}

func newWatch(s *probe.Subject) watch {
	w := watch{Subject: s}
	w.started, w.running, w.sees = s.Activity()
	return w
}

// until asks as fast as the server answers at first, since the time of the change is a result.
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

// stopped judges a cancellation that left at that time.
func (w watch) stopped(sent time.Time) probe.Outcome {
	if !w.until(false) {
		return probe.Fails.Because("the client has cancelled, but the work runs on")
	}
	w.Measures().StopMicros = new(time.Since(sent).Microseconds())
	return probe.Holds.Because("the work stops")
}

// resumed judges a job that has completed after its question.
func (w watch) resumed() probe.Outcome {
	w.Tally()
	started, _, known := w.Activity()
	if !known {
		return probe.Conditional.Because("the answer completes the job; whether the work began again cannot be seen from outside").
			Advise("Look in the server's log for a second start.")
	}
	if w.Measures().Resumed = new(started-w.started == 1); !*w.Measures().Resumed {
		return probe.Conditional.Because("the answer completes the job, but the work begins again")
	}
	return probe.Holds.Because("the work goes on from where it asked")
}

// startLong returns an outcome only if the job is not running.
func startLong(w watch, c counterpart) (status, probe.Outcome) {
	job, err := c.start(w.Jobs.Long, false)
	switch {
	case err != nil:
		return job, probe.Broke("starting the long job", err)
	case job.ended():
		return job, probe.ShortJob
	case w.sees && !w.until(true):
		return job, probe.Untested.Because("the long job's work did not begin in time").Advise("Raise --timeout.")
	}
	return job, probe.Outcome{}
}

func cancel(s *probe.Subject, c counterpart) probe.Outcome {
	if s.Jobs.Long == nil {
		return probe.NoLongJob
	}
	w := newWatch(s)
	job, trouble := startLong(w, c)
	if trouble.Verdict != "" {
		return trouble
	}
	sent := time.Now()
	if err := c.cancel(job.id); err != nil {
		if now, statusErr := c.status(job.id); statusErr == nil && now.ended() && now.state != arms.Canceled {
			return probe.ShortJob
		}
		return probe.Broke("cancelling", err)
	}
	outcome := probe.Conditional.Because("the job is reported as canceled; whether its work stopped cannot be seen from outside").
		Advise("Look in the server's log for the end of the work.")
	if w.sees {
		if outcome = w.stopped(sent); outcome.Verdict != probe.Holds {
			return outcome
		}
	}
	switch job, err := follow(s, c, job, status.ended); {
	case err != nil:
		return probe.Broke("asking about the canceled job", err)
	case job.state != arms.Canceled:
		return probe.Fails.Because("after an accepted cancellation the job is %s", job.state)
	}
	return outcome
}

func question(s *probe.Subject, c counterpart) probe.Outcome {
	if s.Jobs.Question == nil {
		return probe.NoQuestion
	}
	w := newWatch(s)
	job, err := c.start(s.Jobs.Question, true)
	if err == nil {
		job, err = follow(s, c, job, status.settled)
	}
	switch {
	case err != nil:
		return probe.Broke("the job that asks", err)
	case job.state != arms.InputRequired:
		return asksNothing
	}
	if job, err = c.answer(job, s.Jobs.Answer); err == nil {
		job, err = follow(s, c, job, status.ended)
	}
	switch {
	case err != nil:
		return probe.Broke("the answer", err)
	case job.state != arms.Completed:
		return probe.Fails.Because("after its answer the job is %s", job.state).Advise("Supply an --answer that completes the job, or mend the server.")
	}
	return w.resumed()
}

var asksNothing = probe.Untested.Because("the job asks nothing").Advise(probe.NoQuestion.Remedy)

func unknown(_ *probe.Subject, c counterpart) probe.Outcome {
	_, err := c.status(noSuchJob)
	return c.unknown(err)
}

// refuses is the judge of unknown jobs where the application chooses the error.
func refuses(err error) probe.Outcome {
	switch refusal := probe.Refused(err); {
	case err == nil:
		return probe.Fails.Because("asking about an unknown job succeeds")
	case refusal == nil || probe.Denied(err) || refusal.Status >= 500:
		return probe.Broke("asking about an unknown job", err)
	}
	return probe.Holds.Because("asking about an unknown job gives %v", err)
}

func restart(s *probe.Subject, c counterpart) probe.Outcome {
	switch {
	case !s.CanRestart():
		return probe.NoRestart
	case s.Jobs.Long == nil:
		return probe.NoLongJob
	}
	job, trouble := startLong(newWatch(s), c)
	if trouble.Verdict != "" {
		return trouble
	}
	if err := c.restart(); err != nil {
		return probe.Broke("the restart", err)
	}
	after, err := c.status(job.id)
	switch {
	case err != nil && c.unknown(err).Verdict == probe.Holds:
		return probe.Conditional.Because("a running job is forgotten: it gives %v, like one that never was", err)
	case err != nil:
		return probe.Broke("asking about a job from before the restart", err)
	case after.ended():
		return probe.Holds.Because("a job that was running is reported as %s", after.state)
	}
	defer func() { _ = c.cancel(job.id) }() // only to leave nothing running
	_, _, sees := s.Activity()
	switch {
	case !sees:
		return probe.Conditional.Because("the job is still %s; whether any work is behind that cannot be seen from outside", after.state)
	case !(watch{Subject: s}).until(true):
		return probe.Fails.Because("the job is still %s, but no work is behind it", after.state)
	}
	return probe.Holds.Because("a job that was running is taken up again")
}
