package conform

import (
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

var (
	noTasks = probe.Untested.Because("the agent answers with a message, and makes no task").
		Advise("Supply a request that makes a task, with the arm's input.")
	tooSlow = probe.Untested.Because("the task did not finish in time").
		Advise("Raise --timeout, or supply a quicker request with the arm's input.")
)

func (p *peer) states() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	if !p.first.AtRest() && p.Version == message.V10 {
		return probe.Fails.Because("a blocking call returns a task that is still %s", p.first.State())
	}
	task, err := p.Send(message.Request{AtOnce: true})
	if err != nil {
		return probe.StepFailed("starting a task", err)
	}
	if task.Kind != message.Task {
		return noTasks
	}
	fine := probe.Holds.Because("the states move only forwards, and stay at completed")
	if task.Final() {
		return worst(fine, p.returnsAtOnce(), p.movesForwards(task))
	}
	return worst(fine, p.movesForwards(task))
}

func (p *peer) movesForwards(task *message.Event) probe.Outcome {
	var seen []arms.State
	task, err := p.Follow(task, func(task *message.Event) bool {
		if task.State() != message.Unknown {
			seen = append(seen, task.State())
		}
		return task.AtRest()
	})
	switch {
	case err != nil:
		return p.broke("fetching the task", err)
	case !task.AtRest():
		return tooSlow
	case task.State() != arms.Completed:
		return probe.Untested.Because("the task ends as %s", task.State()).Advise(supplyInput)
	}
	switch again, err := p.Get(task.ID, nil); {
	case err != nil:
		return p.broke("fetching the completed task", err)
	case again.State() != arms.Completed:
		return probe.Fails.Because("a completed task is later %s", again.State())
	}
	if seen = slices.Compact(seen); slices.Contains(seen[1:], arms.Submitted) {
		return probe.Conditional.Because("the states go backwards, which no rule forbids: %v", seen)
	}
	return probe.Holds.Because("forwards")
}

// returnsAtOnce is for an agent whose first reply to a non-blocking call had a finished task. Either it has waited
// for the work, or the work is quick. Only a reply that is slow every time, next to a plain fetch, tells which.
func (p *peer) returnsAtOnce() probe.Outcome {
	const tries, margin = 3, 100 * time.Millisecond
	request := message.Request{AtOnce: true}
	if p.Jobs.Long != nil {
		request = agent.WithJob(p.Jobs.Long, true)
	}
	for range tries {
		began := time.Now()
		task, err := p.Send(request)
		sending := time.Since(began)
		switch {
		case probe.Is(err, arms.Timeout):
			return p.failsIn10("told to return at once, the agent does not reply while it works")
		case err != nil:
			return probe.StepFailed("starting a task", err)
		case task.Kind == message.Task && !task.Final():
			_, _ = p.Cancel(task.ID) // only to leave nothing running
			return probe.Holds.Because("at once")
		}
		began = time.Now()
		_, _ = p.Get(task.ID, nil) // only its time matters
		if task.Kind != message.Task || sending < margin+3*time.Since(began) {
			return probe.Conditional.Because("the job is too quick to show whether the agent can return before its " +
				"end").
				Advise("Supply one that lasts with --long-job.")
		}
	}
	return p.failsIn10("told to return at once, the agent waits for the task's end")
}

func (p *peer) question() probe.Outcome {
	if p.Jobs.Question == nil {
		return probe.NoQuestion
	}
	if p.first.Kind != message.Task && p.Arm.Server().BuiltIn() {
		return noTasks
	}
	asked, err := p.SendAndWait(agent.WithJob(p.Jobs.Question, false))
	switch {
	case probe.Is(err, arms.Timeout):
		return tooSlow
	case err != nil:
		return probe.StepFailed("sending the job that asks", err)
	case asked.State() != arms.InputRequired:
		return probe.Untested.Because("the job asks nothing: it gives %s", describe(asked)).
			Advise(probe.NoQuestion.Remedy)
	}
	resumed, err := p.SendAndWait(agent.Answer(asked.ID, p.Jobs.Answer))
	switch {
	case probe.Is(err, arms.Timeout):
		return tooSlow
	case err != nil:
		return p.broke("the answer", err)
	case resumed.Kind != message.Task || resumed.ID != asked.ID:
		return probe.Fails.Because("the answer does not continue the task that asked")
	case resumed.ContextID != asked.ContextID && resumed.ContextID != "" && asked.ContextID != "":
		return probe.Fails.Because("the answer moves the task to another context")
	case !resumed.AtRest():
		return tooSlow
	case resumed.State() != arms.Completed:
		_, _ = p.Cancel(resumed.ID) // only to leave nothing waiting
		return probe.Conditional.Because("the same task takes the answer, but is then %s", resumed.State()).
			Advise("Supply an --answer that completes the job.")
	}
	return probe.Holds.Because("the answer completes the task that asked")
}

func (p *peer) cancel() probe.Outcome {
	if p.first.Kind != message.Task {
		return noTasks
	}
	finished, err := p.firstAtRest()
	refused := probe.Untested.Because("no task finished, to try a late cancellation on").Advise(supplyInput)
	if p.dropsTasks() {
		refused = tasksDropped
	} else if err == nil && finished.Final() && finished.State() != arms.Canceled { // cancelling twice may succeed
		_, err = p.Cancel(finished.ID)
		refused = p.Expect("cancelling a finished task", err, message.TaskNotCancelable)
	}
	return worst(probe.Holds.Because("a running task is canceled, and a finished one refuses"), refused,
		p.cancelRunning())
}

func (p *peer) cancelRunning() probe.Outcome {
	if p.Jobs.Long == nil {
		return probe.NoLongJob
	}
	task, err := p.Send(agent.WithJob(p.Jobs.Long, true))
	if probe.Is(err, arms.Timeout) {
		return probe.Untested.Because("the long job's start does not return while it runs").Advise("See a2a-05.")
	} else if err != nil {
		return probe.StepFailed("starting the long job", err)
	}
	if task.Kind != message.Task || task.Final() {
		return probe.ShortJob
	}
	claimed, err := p.Cancel(task.ID)
	if err != nil {
		return p.notCanceled(task, err)
	}
	// The reply to the cancellation is only a claim: the stored task must agree.
	switch task, err = p.Follow(task, (*message.Event).Final); {
	case p.Is(err, message.TaskNotFound): // a canceled task may be dropped
	case err != nil:
		return probe.StepFailed("fetching the canceled task", err)
	case task.State() != arms.Canceled && !claimed.Final():
		return probe.Conditional.Because("the agent tries to cancel the task, and it is then %s", task.State())
	case task.State() != arms.Canceled:
		return probe.Fails.Because("after an accepted cancellation the task is %s", task.State())
	}
	return probe.Holds.Because("canceled")
}

// notCanceled judges the error from cancelling the long job, which may have just ended.
func (p *peer) notCanceled(task *message.Event, err error) probe.Outcome {
	switch now, fetchErr := p.Get(task.ID, nil); {
	case fetchErr == nil && now.Final() && now.State() != arms.Canceled:
		return probe.ShortJob
	case p.Is(err, message.TaskNotCancelable, message.UnsupportedOperation):
		return probe.Conditional.Because("the agent declines to cancel a running task, as it may")
	}
	return probe.StepFailed("cancelling a running task", err)
}

// restart comes last, since the agent may come back on another port.
func (v *suite) restart() probe.Check {
	index := slices.IndexFunc(v.peers, func(p *peer) bool { return p.blocked.Verdict == "" })
	if index < 0 {
		return v.each(restartPromise, v.peers, func(p *peer) probe.Outcome { return p.blocked })
	}
	return v.each(restartPromise, v.peers[index:index+1], func(p *peer) probe.Outcome {
		switch {
		case !p.CanRestart():
			return live.NoRestart
		case p.first.Kind != message.Task:
			return noTasks
		}
		before, err := p.Get(p.first.ID, nil)
		if err != nil {
			return probe.Untested.Because("even before the restart, fetching a task gives %v", err).
				Advise("See a2a-08.")
		}
		back, err := p.Restarted()
		if err != nil {
			return probe.StepFailed("the restart", err)
		}
		switch after, err := back.Get(before.ID, nil); {
		case err != nil:
			return probe.StepFailed("fetching a task from before the restart", err)
		case before.Final() && (after.State() != before.State() || p.resultOf(after) != p.resultOf(before)):
			return probe.Fails.Because("the task comes back without its state or its result")
		}
		return probe.Holds.Because("a finished task is still there, with its result")
	})
}
