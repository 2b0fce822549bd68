//go:build !linux

package server

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/server/host"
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

// handlesOf counts sockets as files, since these systems do not tell them apart cheaply.
func handlesOf(tree []*process.Process) (held host.Handles) {
	for _, member := range tree {
		files, _ := member.NumFDs() // zero where the system does not tell
		threads, _ := member.NumThreads()
		held.Files, held.Threads = held.Files+int64(files), held.Threads+int64(max(threads-1, 0))
		held.Processes++
	}
	return held
}

func socketsOf([]*process.Process, int) (listens bool, peers []int32) { return true, nil }
