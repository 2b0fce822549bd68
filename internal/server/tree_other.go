//go:build !linux

package server

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func adoptOrphans() {}

func cpuOf(member *process.Process) time.Duration {
	times, err := member.Times()
	if err != nil {
		return 0
	}
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// memoryOf tells only of a single process, since these systems do not say which pages several of them share.
func memoryOf(tree []*process.Process) (rss, peak int64) {
	if len(tree) == 1 {
		if memory, err := tree[0].MemoryInfo(); err == nil {
			rss = int64(memory.RSS)
		}
	}
	return rss, 0
}

func socketsOf([]*process.Process, int) (listens bool, peers []int32) { return true, nil }
