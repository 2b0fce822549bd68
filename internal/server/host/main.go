package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
)

// Main is the main function of a program that holds one server.
func Main(serve serveFunc) {
	runtime.MemProfileRate = 0 // Allocations are sampled only for a profile.
	if err := serveDriver(serve); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveDriver(serve serveFunc) error {
	control, err := CallDriver()
	if err != nil {
		return err
	}
	var config Config
	if err := control.Decode(&config); err != nil {
		return err
	}
	server, err := Start(serve, config, os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	if !config.Cold {
		cycleHeap()
	}
	if err := control.Encode(Hello{Address: server.Address, Go: runtime.Version(), Modules: Modules()}); err != nil {
		return err
	}

	select {
	case err := <-server.ended:
		return err
	case <-Answer(control, server.readWithProfiles()):
		// A driver stops a child by killing it. A closed socket means that the driver died and cannot clean up.
		return errors.Join(server.Close(), os.RemoveAll(config.Dir))
	}
}

func (s *Running) read(query Query) Reading {
	var reading Reading
	var memory runtime.MemStats
	reading.JobsStarted, reading.JobsRunning = s.worker.Activity()
	if query.CoresChanged {
		FollowCores()
	}
	if query.Collect {
		debug.FreeOSMemory()
		defer cycleHeap()
	}
	if query.Held {
		runtime.GC() // A pool keeps its contents through one collection.
		runtime.GC()
		reading.LiveBytes = liveBytes()
	}
	// Reading costs CPU and allocations itself, so the costly parts stay outside the span at both its ends.
	if query.ResetPeak {
		ResetPeakMemory(os.Getpid())
		reading.RSS, reading.PeakRSS = Memory(os.Getpid())
		runtime.ReadMemStats(&memory)
		reading.CPU = ProcessCPU()
	} else {
		reading.CPU = ProcessCPU()
		runtime.ReadMemStats(&memory)
		reading.RSS, reading.PeakRSS = Memory(os.Getpid())
	}
	reading.Allocs, reading.AllocBytes = int64(memory.Mallocs), int64(memory.TotalAlloc)
	return reading
}

// liveBytes counts stacks too, since a goroutine that never ends may hold nothing else.
func liveBytes() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// Modules returns the version of each module that is linked into this program.
func Modules() map[string]string {
	versions := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			versions[module.Path] = module.Version
			if module.Replace != nil { // A checkout has no version.
				versions[module.Path] = strings.TrimSuffix(module.Replace.Version, "(devel)")
			}
		}
	}
	return versions
}

// garbage keeps the compiler from removing cycleHeap's allocations.
var garbage []byte

// cycleHeap takes the heap through a few collections. Until its first one, a
// Go process pays a page fault for every page that it allocates, and a server
// that allocates little would pay so for seconds: a cost no running service has.
func cycleHeap() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	for range 2 * memory.NextGC / 1024 {
		garbage = make([]byte, 1024)
		garbage[0] = 1
	}
	garbage = nil
	runtime.GC()
}
