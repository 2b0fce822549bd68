package workloads

import (
	"context"
	"time"
)

// sleepUntil waits on Go's own timer, which on Linux can be a millisecond late.
func sleepUntil(ctx context.Context, deadline time.Time) error {
	left := time.Until(deadline)
	if left <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(left)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
