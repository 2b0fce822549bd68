// Package clock wakes a goroutine on time. Go's own timers can be up to a
// millisecond late, which is longer than the latencies being measured. On Linux
// a Timer waits on a kernel timer instead, and elsewhere it falls back to Go's.
package clock

import (
	"context"
	"time"
)

// maxSpin covers the time that an idle core takes to wake.
const maxSpin = 200 * time.Microsecond

// Timer serves one goroutine at a time. Close it when done.
type Timer struct {
	ctx   context.Context
	alarm alarm
}

// alarm blocks for about a duration, or until it is interrupted.
type alarm interface {
	sleep(time.Duration)
	close()
}

// NewTimer returns the most precise timer that the system has. It stops
// waiting once ctx has ended.
func NewTimer(ctx context.Context) *Timer { return &Timer{ctx, newAlarm(ctx)} }

// Close releases the timer.
func (t *Timer) Close() { t.alarm.close() }

// Sleep returns at the deadline or soon after, and uses no CPU meanwhile.
func (t *Timer) Sleep(deadline time.Time) error { return t.wait(deadline, 0) }

// Hit wakes early and spins up to the deadline. It spins for at most an eighth
// of the wait, so that a high rate leaves the core to the work.
func (t *Timer) Hit(deadline time.Time) error {
	return t.wait(deadline, min(maxSpin, time.Until(deadline)/8))
}

func (t *Timer) wait(deadline time.Time, spin time.Duration) error {
	for t.ctx.Err() == nil {
		left := time.Until(deadline)
		if left <= 0 {
			return nil
		}
		if left > spin {
			t.alarm.sleep(left - spin)
		}
	}
	return t.ctx.Err()
}

// portableAlarm is Go's own timer.
type portableAlarm struct{ ctx context.Context }

func (a portableAlarm) sleep(length time.Duration) { _ = Pause(a.ctx, length) }
func (portableAlarm) close()                       {}

// Pause waits on Go's own timer, for waits in which a millisecond does not matter.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}
