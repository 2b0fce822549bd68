package server

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"wirecost/internal/server/host"
)

// adoptOrphans keeps a daemon in the tree after its parent has gone.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// readProcess takes CPU time from the process's own clock, in nanoseconds;
// /proc has it only in hundredths of a second.
func readProcess(descendant *process.Process) (reading host.Reading) {
	const schedulerClock = 2
	var used unix.Timespec
	if unix.ClockGettime(^descendant.Pid<<3|schedulerClock, &used) == nil {
		reading.CPU = time.Duration(used.Nano()) + endedChildrenCPU(descendant.Pid)
	}
	reading.RSS, reading.PeakRSS = host.Memory(int(descendant.Pid))
	return reading
}

// endedChildrenCPU adds up cutime and cstime, for servers that fork for each request.
func endedChildrenCPU(pid int32) (total time.Duration) {
	const cutime, cstime, tick = 13, 14, 10 * time.Millisecond // counted from the field after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > cstime {
		for _, field := range fields[cutime : cstime+1] {
			ticks, _ := strconv.Atoi(string(field))
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
