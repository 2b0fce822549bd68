package pod

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

// cgroup is the container's own control group, of version 1 or 2.
type cgroup struct{ fs.FS }

var ownCgroup = cgroup{os.DirFS("/sys/fs/cgroup")}

// throttled is the time for which the CPU limit has held the container back.
func (c cgroup) throttled() time.Duration {
	return time.Duration(c.counter("cpu.stat", "throttled_usec"))*time.Microsecond +
		time.Duration(c.counter("cpu/cpu.stat", "throttled_time"))
}

// readable reports whether throttled can tell.
func (c cgroup) readable() bool {
	_, second := fs.Stat(c, "cpu.stat")
	_, first := fs.Stat(c, "cpu/cpu.stat")
	return first == nil || second == nil
}

// killedForMemory reports whether the memory limit has ended one of the container's processes.
func (c cgroup) killedForMemory() bool {
	return c.counter("memory.events", "oom_kill")+c.counter("memory/memory.oom_control", "oom_kill") > 0
}

// counter reads one line of a statistics file. It returns zero if this cgroup version has no such file.
func (c cgroup) counter(file, name string) int64 {
	data, _ := fs.ReadFile(c, file)
	for line := range strings.Lines(string(data)) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			number, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return number
		}
	}
	return 0
}
