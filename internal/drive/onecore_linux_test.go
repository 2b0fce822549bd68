package drive

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"wirecost/workloads"
)

// coresOf returns the different sets of cores that a process's threads may run on.
func coresOf(pid int) map[unix.CPUSet]bool {
	sets := map[unix.CPUSet]bool{}
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		var set unix.CPUSet
		if id, _ := strconv.Atoi(thread.Name()); unix.SchedGetaffinity(id, &set) == nil {
			sets[set] = true
		}
	}
	return sets
}

func TestASerialWindowHasOneCoreAndAPacedOneHasAll(t *testing.T) {
	all := coresOf(os.Getpid())
	if runtime.NumCPU() == 1 {
		t.Skip("this machine has one core")
	}
	logs, url := t.TempDir(), serveJobs(t, func(workloads.Job) {})
	round := start(t, parse(t, fmt.Sprintf(
		`arms: [{protocol: http, call: find, command: [%q, warming, "{{port}}", %q]}, `+
			"'http,name=far,url=%s']\ncontrol: false\nscenarios: [{rate: [serial, 100]}]", os.Args[0], logs, url)))
	files, _ := os.ReadDir(logs)
	pid, _ := strconv.Atoi(files[0].Name())
	for _, c := range []struct {
		condition int
		arms      []int
		oneCore   bool
	}{{0, []int{0}, true}, {1, []int{0}, false}, {0, []int{0, 1}, false}, {0, []int{0}, true}} {
		parts, err := round.Window(t.Context(), round.Load(c.condition, 1), c.arms)
		if err != nil {
			t.Fatal(err)
		}
		driver, server := coresOf(os.Getpid()), coresOf(pid)
		if parts[0].OneCore != c.oneCore || len(driver) != 1 || !maps.Equal(driver, server) ||
			maps.Equal(driver, all) == c.oneCore {
			t.Errorf("%+v: the driver has %d sets of cores, and the server %d", c, len(driver), len(server))
		}
	}
	if round.Stop(); !maps.Equal(coresOf(os.Getpid()), all) {
		t.Error("the driver stays on one core after the round")
	}
}
