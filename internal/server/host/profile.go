package host

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
)

// ProfileKind is what a profile samples.
type ProfileKind string

// The kinds of profile.
const (
	CPUProfile   ProfileKind = "cpu"
	AllocProfile ProfileKind = "alloc"
	// HeapProfile holds the memory that is in use at its end. It may leave out what is older than the first one.
	HeapProfile ProfileKind = "heap"
)

// ProfileQuery starts a profile, or ends the one that is running. A server takes CPUProfile and
// AllocProfile once at most, and before any HeapProfile.
type ProfileQuery struct {
	// Start is empty to end the profile.
	Start ProfileKind `json:"start"`
	// Dir is where the server writes the profile, in a file named after its process id.
	Dir string `json:"dir"`
}

const (
	// cpuSampleRate is in samples a second. Linux gives no more than its clock's tick.
	cpuSampleRate = 1000
	// allocSampleBytes is the mean distance between two samples of allocations.
	allocSampleBytes = 32 << 10
)

// profiler takes one profile at a time.
type profiler struct{ finish func() error }

func (p *profiler) handle(query ProfileQuery) error {
	if query.Start == "" {
		return p.finish()
	}
	file, err := os.Create(filepath.Join(query.Dir, fmt.Sprint(os.Getpid(), ".pprof")))
	if err != nil {
		return err
	}
	if query.Start != CPUProfile {
		runtime.MemProfileRate = allocSampleBytes
		p.finish = func() error {
			runtime.GC() // A profile holds only what was allocated before the last collection.
			return errors.Join(pprof.Lookup("allocs").WriteTo(file, 0), file.Close())
		}
		return nil
	}
	p.finish = func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}
	// StartCPUProfile then warns that it cannot set its own rate of 100, and keeps this one.
	runtime.SetCPUProfileRate(cpuSampleRate)
	return pprof.StartCPUProfile(file)
}

// readWithProfiles is read for a server that also takes profiles. One that fails ends the server, with the cause.
func (s *Running) readWithProfiles() func(Query) Reading {
	var p profiler
	return func(query Query) Reading {
		if query.Profile != nil {
			if err := p.handle(*query.Profile); err != nil {
				log.Fatalln("cannot take the profile:", err)
			}
		}
		return s.read(query)
	}
}
