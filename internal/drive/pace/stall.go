package pace

import (
	"context"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/store/measure"
)

const (
	// longestSleep is how long the driver goes without checking that it still runs.
	longestSleep = 50 * time.Millisecond
	// shortestStall is the least lateness that counts as a stall.
	shortestStall = 20 * time.Millisecond
)

// pacer waits for due times and notes when it wakes far too late. It needs no
// goroutine of its own, so at 20 operations a second or more it adds no wake-up
// that could disturb one. Its times count from start.
type pacer struct {
	start    time.Time
	lastWoke time.Duration
	stalls   []measure.Stall
}

// waiter is a clock.Timer.
type waiter interface {
	Sleep(time.Time) error
	Hit(time.Time) error
}

// waitFor returns at a due time, or with an error when the timer's context ends.
func (p *pacer) waitFor(timer waiter, due time.Duration) error {
	for due-p.lastWoke > longestSleep {
		// The last step is kept long, so that the operation finds the machine as idle as its rate implies.
		step := min(p.lastWoke+longestSleep, due-longestSleep/2)
		if err := p.woke(step, timer.Sleep(p.start.Add(step))); err != nil {
			return err
		}
	}
	return p.woke(due, timer.Hit(p.start.Add(due)))
}

// watch looks out for stalls until ctx ends.
func (p *pacer) watch(ctx context.Context) {
	timer := clock.NewTimer(ctx)
	defer timer.Close()
	for ctx.Err() == nil {
		step := p.lastWoke + longestSleep
		_ = p.woke(step, timer.Sleep(p.start.Add(step)))
	}
}

// woke notes the end of a wait, and passes on its error.
func (p *pacer) woke(due time.Duration, err error) error {
	now := time.Since(p.start)
	if now-max(due, p.lastWoke) >= shortestStall {
		p.stalls = append(p.stalls, measure.Stall{From: p.lastWoke, To: now})
	}
	p.lastWoke = now
	return err
}
