package server

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ShareCore puts this process and all its descendants on the core that it is running on, which the system has chosen
// for being free. The function that it returns undoes that. ShareCore returns nil if the system refuses.
func ShareCore() (undo func()) {
	var all, one unix.CPUSet
	var core uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	if one.Set(int(core)); errno != 0 || unix.SchedGetaffinity(0, &all) != nil ||
		unix.SchedSetaffinity(0, &all) != nil {
		return nil
	}
	// More threads than cores would spin while the server waits for the core.
	threads := runtime.GOMAXPROCS(1)
	had := map[int]unix.CPUSet{}
	moveTree(func(pid int) *unix.CPUSet {
		var own unix.CPUSet
		if _, known := had[pid]; !known && unix.SchedGetaffinity(pid, &own) == nil && own != one {
			had[pid] = own
		}
		return &one
	})
	return func() {
		moveTree(func(pid int) *unix.CPUSet { return new(cmp.Or(had[pid], all)) })
		runtime.GOMAXPROCS(threads)
	}
}

// moveTree sets the cores of every thread of this process and its descendants. A thread that ends meanwhile is
// no loss, and one that starts meanwhile may have the cores of a thread not yet moved, so each process is read again.
func moveTree(cores func(pid int) *unix.CPUSet) {
	pids := []int{os.Getpid()}
	for _, descendant := range descendants() {
		pids = append(pids, int(descendant.Pid))
	}
	for _, pid := range pids {
		set, moved := cores(pid), map[string]bool{}
		for before := -1; len(moved) > before; {
			before = len(moved)
			threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
			for _, thread := range threads {
				if id, err := strconv.Atoi(thread.Name()); err == nil && !moved[thread.Name()] {
					moved[thread.Name()] = true
					_ = unix.SchedSetaffinity(id, set)
				}
			}
		}
	}
}
