package pace

import (
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

// scripted answers each request with the next of its updates, and repeats the last.
type scripted struct {
	arms.Client
	updates  []arms.Update
	canceled string
}

func (s *scripted) Call(*arms.Op) (arms.Update, error) {
	next := s.updates[0]
	s.updates = s.updates[min(1, len(s.updates)-1):]
	return next, nil
}

func (s *scripted) Start(op *arms.Op, _ *arms.Webhook) (arms.Update, error) { return s.Call(op) }
func (s *scripted) Status(op *arms.Op, _ string) (arms.Update, error)       { return s.Call(op) }
func (s *scripted) Cancel(jobID string)                                     { s.canceled = jobID }

func (s *scripted) Stream(_ *arms.Op, emit func(arms.Update)) error {
	for _, update := range s.updates {
		emit(update)
	}
	return nil
}

var (
	stillWorking = arms.Update{JobID: "job", State: arms.Working, Result: "looking into it", PollInterval: time.Second}
	nowDone      = arms.Update{JobID: "job", State: arms.Completed, Result: "found"}
)

func TestAWindowRecordsWhatTheRepliesShowed(t *testing.T) {
	receiver, err := wire.NewLink(t.Context(), wire.Config{}).NewReceiver(wire.ReceiverConfig{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		mode         arms.Mode
		updates      []arms.Update
		inFirstReply int
	}{
		{arms.Blocking, []arms.Update{nowDone}, 0},
		{arms.Polling, []arms.Update{nowDone}, 1},
		{arms.Polling, []arms.Update{stillWorking, nowDone}, 0},
		{arms.Streaming, []arms.Update{nowDone}, 1},
		{arms.Streaming, []arms.Update{stillWorking, nowDone}, 0},
		{arms.Push, []arms.Update{nowDone}, 1},
	} {
		target := Target{Client: &scripted{updates: c.updates}, Receiver: receiver, Foreign: true}
		load := Load{Timeout: time.Minute, MaxWait: time.Minute, Condition: plan.Condition{
			Mode: c.mode, Rate: 1000, Duration: time.Millisecond, Concurrency: 1, Poll: time.Millisecond,
		}}
		record, err := Window(t.Context(), load, []Target{target}, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		got := record.Targets[0].Replies
		if got.InFirstReply != c.inFirstReply || got.Unchecked == nil || *got.Unchecked != "found" ||
			got.PollInterval != c.updates[0].PollInterval {
			t.Errorf("%s with %d updates: %+v", c.mode, len(c.updates), got)
		}
	}
}

func TestAJobThatNeverEndsIsNoResultAndIsCancelled(t *testing.T) {
	for mode, want := range map[arms.Mode]arms.Kind{
		arms.Blocking: arms.JobFailed, arms.Streaming: arms.Truncated, arms.Polling: arms.Timeout,
	} {
		client := &scripted{updates: []arms.Update{stillWorking}}
		op := &arms.Op{Context: t.Context(), Deadline: time.Now()}
		failure := Target{Client: client}.Perform(op, mode, time.Second).Failure
		if failure == nil || failure.Kind != want || (client.canceled == "job") != (want == arms.Timeout) {
			t.Errorf("%s: %v, cancelled %q", mode, failure, client.canceled)
		}
	}
}

func TestExpectIsSoughtInTheWholeResult(t *testing.T) {
	update := arms.Update{State: arms.Completed, Result: "Found 1 item.", Whole: `{"is":"hello","by":"Zo\u00eb \"Z\""}`}
	for expect, found := range map[string]bool{
		"1 item": true, `"is":"{{text}}"`: true, `Zoë "Z"`: true, "goodbye": false,
	} {
		target := Target{Client: &scripted{updates: []arms.Update{update}}, Expect: expect}
		failure := target.Perform(&arms.Op{Job: workloads.Job{Text: "hello"}}, arms.Blocking, 0).Failure
		if (failure == nil) != found || (!found && failure.Reply != update.Whole) {
			t.Errorf("%s: %v", expect, failure)
		}
	}
}
