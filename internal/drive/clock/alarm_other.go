//go:build !linux

package clock

import "context"

func newAlarm(ctx context.Context) alarm { return portableAlarm{ctx} }
