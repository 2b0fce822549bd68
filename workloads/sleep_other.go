//go:build !linux

package workloads

import (
	"context"
	"time"
)

// sleepExactly uses Go's own timer: only on Linux does it round to whole milliseconds.
func sleepExactly(ctx context.Context, deadline time.Time) error { return sleepUntil(ctx, deadline) }
