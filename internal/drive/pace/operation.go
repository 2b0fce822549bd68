package pace

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/drive/wire"
	"wirecost/internal/store/measure"
)

// Target is an arm that is ready for load.
type Target struct {
	Client arms.Client
	// Receiver is needed for push alone.
	Receiver *wire.Receiver
	// Exact wants the work function's own result. Otherwise the result must
	// contain Expect, with {{text}} filled in.
	Exact  bool
	Expect string
	// Foreign is set for someone else's server.
	Foreign bool
	// Call, if set, takes the place of the arm's own call. Each {{seq}} in it and in
	// Expect is filled in, with a number of the driver that Share names.
	Call  *arms.Call
	Share Share

	// Traffic, if set, does a window's operations in place of Client.
	Traffic Traffic
	// InSession, if set, returns the target that does an operation, with what removes that session's secrets.
	InSession func(seq int) (target *Target, scrub func(string) string)
}

// Outcome is how one operation went. Times that were not reached are zero.
type Outcome struct {
	Sent, FirstEvent, Done time.Time
	// Whole is all that the result says, where the client has given that.
	Result, Whole string
	Shown         *arms.Shown
	// InFirstReply is set if the result came before any poll, later event or callback.
	InFirstReply bool
	// PollInterval is the interval that the server asked for, if any.
	PollInterval time.Duration
	// Failure is nil only for the right result.
	Failure *arms.Failure

	// scrub, if set, removes the secrets of a session other than the target's own.
	scrub func(string) string
}

// Perform does one operation in a mode, and checks its result once the clock has stopped.
func (t Target) Perform(op *arms.Op, mode arms.Mode, poll time.Duration) Outcome {
	o := operation{Target: t.Numbered(), op: op}
	if o.Call != nil {
		op.Call = o.Call
	}
	began := time.Now()
	var err error
	switch performer, whole := t.Client.(Performer); {
	case whole:
		err = o.delegate(performer, mode, poll)
	case mode == arms.Blocking:
		err = o.take(t.Client.Call(op))
	case mode == arms.Polling:
		err = o.poll(poll)
	case mode == arms.Streaming:
		err = o.stream()
	case mode == arms.Push:
		err = o.push()
	}
	if o.Sent = op.Sent; o.Sent.IsZero() {
		o.Sent = began
	}
	if err != nil || o.Done.IsZero() {
		o.Done = time.Now()
	}
	if err == nil {
		err = o.check()
	}
	if err != nil {
		o.Failure = wire.Classify(err)
		canceler, ok := t.Client.(arms.Canceler)
		if ok && o.Failure.Kind == arms.Timeout && o.jobID != "" && !op.HangsUp {
			canceler.Cancel(o.jobID)
		}
	}
	return o.Outcome
}

// noteReply adds what a successful operation showed to a window's replies.
func (t Target) noteReply(replies *measure.Replies, outcome *Outcome) {
	if outcome.InFirstReply {
		replies.InFirstReply++
	}
	replies.PollInterval = max(replies.PollInterval, outcome.PollInterval)
	isList := t.Call != nil && t.Call.Action == arms.ActionList
	if !t.Exact && t.Expect == "" && !isList && replies.Unchecked == nil {
		if replies.Unchecked = new(outcome.Text()); outcome.scrub != nil {
			replies.Unchecked = new(outcome.scrub(outcome.Text()))
		}
	}
}

// operation gathers what a server says about one job.
type operation struct {
	Target
	Outcome
	op        *arms.Op
	jobID     string
	completed bool
}

// arrival is when the message in hand came in.
func (o *operation) arrival() time.Time {
	if o.op.Arrived.IsZero() {
		return time.Now()
	}
	return o.op.Arrived
}

// take notes the reply to a call.
func (o *operation) take(update arms.Update, err error) error {
	if err != nil {
		return err
	}
	return o.note(update, o.arrival())
}

func (o *operation) note(update arms.Update, arrived time.Time) error {
	if o.jobID == "" {
		o.jobID = update.JobID
	} else if update.JobID != "" && update.JobID != o.jobID {
		return arms.Fail(arms.WrongID, nil, "asked about the job %q and heard of %q", o.jobID, update.JobID)
	}
	if update.Append {
		o.Result += update.Result
	} else if update.Result != "" {
		o.Result = update.Result
	}
	if len(o.Result) > arms.MaxReply {
		return arms.Fail(arms.TooLarge, nil, "a result past the limit of %d MiB", arms.MaxReply>>20)
	}
	o.Shown = cmp.Or(update.Shown, o.Shown)
	o.Whole, o.PollInterval = cmp.Or(update.Whole, o.Whole), max(o.PollInterval, update.PollInterval)
	if update.State == arms.Completed {
		o.completed, o.Done = true, arrived
	}
	return nil
}

func (o *operation) poll(interval time.Duration) error {
	err := o.take(o.Client.Start(o.op, nil))
	o.InFirstReply = o.completed
	for err == nil && !o.completed {
		if o.jobID == "" {
			return errNoJob()
		}
		if time.Until(o.op.Deadline) < interval {
			return arms.Fail(arms.Timeout, nil, "the job was not done in time")
		}
		if err = clock.Pause(o.op.Context, interval); err == nil {
			err = o.take(o.Client.Status(o.op, o.jobID))
		}
	}
	return err
}

func (o *operation) stream() error {
	var fault error
	err := o.Client.Stream(o.op, func(update arms.Update) {
		arrived := o.arrival()
		if o.FirstEvent.IsZero() {
			o.FirstEvent, o.InFirstReply = arrived, update.State == arms.Completed
		}
		if !o.completed && fault == nil {
			fault = o.note(update, arrived)
		}
	})
	switch {
	case fault != nil:
		return fault
	case o.completed: // how the stream ends after its final event no longer matters
		return nil
	case err != nil:
		return err
	}
	return arms.Fail(arms.Truncated, nil, "the stream ended before its final event")
}

func (o *operation) push() error {
	inbox := o.Receiver.Open()
	defer inbox.Close()
	started, err := o.Client.Start(o.op, &inbox.Webhook)
	switch {
	case err != nil:
		return err
	case started.State == arms.Completed && (started.JobID == "" || o.Foreign):
		// A server that has answered in place need not call back at all.
		o.InFirstReply = true
		return o.take(started, nil)
	case started.JobID == "":
		return errNoJob()
	}
	// A built-in server always calls back, even if a short job was done before this reply.
	o.jobID = started.JobID
	for !o.completed {
		callback := inbox.Next(o.op)
		if callback.Err != nil {
			return callback.Err
		}
		if o.FirstEvent.IsZero() {
			o.FirstEvent = callback.Arrived
		}
		update, err := o.Client.Callback(callback.Body)
		if err == nil {
			err = o.note(update, callback.Arrived)
		}
		if err != nil {
			return err
		}
	}
	if o.Result != "" {
		return nil
	}
	// The callback only said that there is a result, so the job ends with fetching it.
	o.completed = false
	return o.take(o.Client.Status(o.op, o.jobID))
}

func errNoJob() error {
	return arms.Fail(arms.Malformed, nil, "the reply to a start has neither a job's id nor a result")
}

func (o *operation) check() error {
	const hint = " (for a server that does other work, set expect)"
	switch {
	case !o.completed:
		return arms.Fail(arms.JobFailed, nil, "the call returned before its job was done")
	case o.Exact && o.Result != o.op.Job.Result():
		return arms.Fail(arms.WrongResult, []byte(o.Result), "not the work function's result"+hint)
	case !o.Exact && !o.holds(strings.ReplaceAll(o.Expect, "{{text}}", o.op.Job.Text)):
		return arms.Fail(arms.WrongResult, []byte(o.Text()), "the result does not contain %q", o.Expect)
	}
	return nil
}

// Text is all that the result says.
func (o Outcome) Text() string { return cmp.Or(o.Whole, o.Result) }

// holds seeks a text in the whole result. A result that is JSON may spell it with
// escapes, so the strings in it are searched as well.
func (o Outcome) holds(want string) bool {
	if strings.Contains(o.Result, want) || strings.Contains(o.Whole, want) {
		return true
	}
	return slices.ContainsFunc(jsonString.FindAllString(o.Result+"\n"+o.Whole, -1), func(quoted string) bool {
		var text string
		return json.Unmarshal([]byte(quoted), &text) == nil && strings.Contains(text, want)
	})
}

var jsonString = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
