package pace

import (
	"time"

	"wirecost/arms"
)

// Performer is a Client that does and times whole operations itself, as one in
// another process must. It is never asked for single calls.
type Performer interface {
	// Perform returns the times and the result, which it does not check.
	Perform(op *arms.Op, mode arms.Mode, poll time.Duration) (Outcome, error)
}

// delegate leaves all of an operation but the check of its result to a Performer.
func (o *operation) delegate(performer Performer, mode arms.Mode, poll time.Duration) (err error) {
	o.Outcome, err = performer.Perform(o.op, mode, poll)
	o.op.Sent, o.completed = o.Sent, err == nil
	return err
}
