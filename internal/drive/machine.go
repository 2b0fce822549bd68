package drive

import (
	"net"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"wirecost/internal/store/measure"
)

// coreTimes is a reading of the system's counters, summed over the cores that the driver may use.
type coreTimes struct {
	at    time.Time
	cores int
	// idle includes waiting for a disk, and busy is the time of programs and the kernel.
	idle, busy, stolen time.Duration
}

// readCores returns no cores if the system does not tell.
func readCores() coreTimes {
	all, _ := cpu.Times(true)
	return sumCores(slices.DeleteFunc(all, outsideCPUSet()), time.Now())
}

func sumCores(cores []cpu.TimesStat, at time.Time) coreTimes {
	seconds := func(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
	sum := coreTimes{at: at, cores: len(cores)}
	for _, core := range cores {
		sum.idle += seconds(core.Idle + core.Iowait)
		sum.busy += seconds(core.User + core.Nice + core.System + core.Irq + core.Softirq)
		sum.stolen += seconds(core.Steal)
	}
	return sum
}

// loadSince returns what the cores did since an earlier reading, apart from our
// own CPU time. It returns nil if the counters do not run, as in some sandboxes.
func (now coreTimes) loadSince(before coreTimes, ours time.Duration) *measure.MachineLoad {
	load := &measure.MachineLoad{Cores: now.cores, Span: now.at.Sub(before.at), Stolen: now.stolen - before.stolen}
	capacity, idle := load.Span*time.Duration(load.Cores), now.idle-before.idle
	if now.cores == 0 || now.cores != before.cores || idle+now.busy-before.busy+load.Stolen < capacity/2 {
		return nil
	}
	// Linux times idleness exactly, but only samples who is busy at each tick of
	// its clock. A paced load can keep step with that tick, so busy time is what idleness leaves.
	load.Stolen = max(load.Stolen, 0)
	load.Others = max(capacity-idle-load.Stolen-ours, 0)
	return load
}

// WatchMachine starts to watch the driver's cores. The function that it returns tells what else had them since,
// apart from so much CPU time of our own, or nil if the system does not tell.
func WatchMachine() func(ours time.Duration) *measure.MachineLoad {
	before := readCores()
	return func(ours time.Duration) *measure.MachineLoad { return readCores().loadSince(before, ours) }
}

// machineLoad returns what else had the cores during a window of the given arms. The usage is that of every arm.
func (r *Round) machineLoad(
	before, after coreTimes, driverCPU time.Duration, used []*measure.Usage, window []int,
) *measure.MachineLoad {
	ours, unseen := driverCPU, false
	for i, usage := range used {
		if usage != nil {
			ours += usage.CPU + usage.UpstreamCPU
			// A gateway may lead to a server at a url.
			chain := r.Plan.Chain(r.arms[i].spec)
			unseen = unseen || chain[len(chain)-1].URL != "" && slices.Contains(window, i)
		} else if r.arms[i].local && slices.Contains(window, i) {
			unseen = true
		}
	}
	load := after.loadSince(before, ours)
	if load != nil {
		load.OthersIncludeServers = unseen
	}
	return load
}

// isThisMachine reports whether a host name or address leads to the driver's own machine.
func isThisMachine(host string) bool {
	addresses, _ := net.LookupIP(host) // a name that does not resolve fails the setup
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(ip net.IP) bool {
		return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(own, func(address net.Addr) bool {
			network, ok := address.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	})
}
