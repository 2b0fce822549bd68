package host

import (
	"syscall"
	"time"
)

// ProcessCPU returns the user and system time that this process has used.
func ProcessCPU() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()                               // a constant
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // allowed on oneself
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(kernel)+ticks(user)) * 100 * time.Nanosecond
}
