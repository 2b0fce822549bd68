package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/plan"
	"wirecost/internal/server/host"
)

// ErrNoProfile is the refusal of a server that cannot sample itself.
var ErrNoProfile = plan.Invalid(errors.New("only a built-in server can be profiled, or a command on this machine in " +
	"Python, in Node, or in Go with net/http/pprof; run this one under its own profiler, and load it with bench run"))

// Profile has a server sample itself for about some time. The function that it returns must be called once, and
// ends that. Each sample of its profile has two values: how many times it was taken, and the nanoseconds
// or bytes that it stands for. The profile is nil if the runtime has none of that kind. A command must have been
// started with Local.Profiling.
func (s *Server) Profile(
	ctx context.Context, kind host.ProfileKind, length time.Duration,
) (finish func() (*pprof.Profile, error), err error) {
	if command, ok := s.Process.(*supervised); ok {
		return command.profile(ctx, kind, length)
	}
	return profileInFolder(kind, func(query host.ProfileQuery) error {
		_, err := s.Process.Read(host.Query{Profile: &query})
		return err
	})
}

func (s *supervised) profile(
	ctx context.Context, kind host.ProfileKind, length time.Duration,
) (finish func() (*pprof.Profile, error), err error) {
	tree := listProcesses().below(int32(s.command.Process.Pid))
	var pids, sampled []int32
	for _, member := range tree {
		pids = append(pids, member.Pid)
	}
	switch address, pid, inGo := findPprof(ctx, tree); {
	case address != "":
		sampled = append(sampled, pid)
		finish, err = address.profile(ctx, kind, length)
	case len(s.hooks.among(pids)) > 0:
		hooked := s.hooks.among(pids)
		for _, one := range hooked {
			sampled = append(sampled, one.pid)
		}
		finish, err = profileHooks(hooked, kind)
	case inGo:
		return nil, fmt.Errorf("%w\nIts Go program has no port that serves /debug/pprof/ over plain HTTP; "+
			"two arms cannot share one, so listen on localhost:0", ErrNoProfile)
	default:
		return nil, ErrNoProfile
	}
	if err != nil || kind != host.CPUProfile {
		return finish, err
	}
	end := finish
	allBefore, ownBefore := s.cpuOf(sampled)
	return func() (*pprof.Profile, error) {
		all, own := s.cpuOf(sampled)
		profile, err := end()
		if err != nil || profile == nil {
			return nil, cmp.Or(err, ErrNoProfile)
		}
		return profile, addOtherProcesses(profile, all-allBefore, own-ownBefore)
	}, nil
}

// cpuOf returns the CPU time of the whole tree, and that of some of its processes without their children.
func (s *supervised) cpuOf(pids []int32) (all, own time.Duration) {
	for _, pid := range pids {
		if times, err := (&process.Process{Pid: pid}).Times(); err == nil {
			own += time.Duration((times.User + times.System) * float64(time.Second))
		}
	}
	reading, _ := s.Read(host.Query{}) // a failed reading is empty
	return reading.CPU, own
}

// addOtherProcesses keeps the work of a process that was not sampled from being laid to the functions of one that was.
// If that is nearly all, the sampled one is only a launcher.
func addOtherProcesses(profile *pprof.Profile, all, own time.Duration) error {
	const tick, launcherShare = 10 * time.Millisecond, 20
	switch others := all - own; {
	case others < 3*tick:
	case own < all/launcherShare || Total(profile) == 0:
		return ErrNoProfile
	default:
		ticks := int64(others / tick)
		AddUnsampled(profile, "(other processes)", ticks, Total(profile)*ticks/int64(max(own/tick, 1)))
	}
	return nil
}

// Total adds up the amounts of a profile.
func Total(profile *pprof.Profile) (total int64) {
	for _, sample := range profile.Sample {
		total += sample.Value[1]
	}
	return total
}

// AddUnsampled gives an amount that no sample caught to a function whose name says why.
func AddUnsampled(profile *pprof.Profile, name string, samples, amount int64) {
	function := &pprof.Function{ID: uint64(len(profile.Function) + 1), Name: name}
	location := &pprof.Location{ID: uint64(len(profile.Location) + 1), Line: []pprof.Line{{Function: function}}}
	profile.Function, profile.Location = append(profile.Function, function), append(profile.Location, location)
	profile.Sample = append(profile.Sample,
		&pprof.Sample{Location: []*pprof.Location{location}, Value: []int64{samples, amount}})
}

// Growth returns by how much each stack has grown or shrunk between two profiles of one process.
func Growth(before, after *pprof.Profile) (*pprof.Profile, error) {
	before.Scale(-1)
	growth, err := pprof.Merge([]*pprof.Profile{after, before})
	if err != nil {
		return nil, err
	}
	for _, sample := range growth.Sample {
		sample.Value[0] = max(sample.Value[0], -sample.Value[0], 1)
	}
	return growth, nil
}

// profileInFolder starts a profile that some processes write to a folder, each to a file of its own.
func profileInFolder(
	kind host.ProfileKind, ask func(host.ProfileQuery) error,
) (finish func() (*pprof.Profile, error), err error) {
	dir, err := os.MkdirTemp("", "wirecost-profile-")
	if err != nil {
		return nil, err
	}
	if err := ask(host.ProfileQuery{Start: kind, Dir: dir}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return func() (*pprof.Profile, error) {
		defer os.RemoveAll(dir)
		if err := ask(host.ProfileQuery{Dir: dir}); err != nil {
			return nil, err
		}
		return readProfiles(dir, kind)
	}, nil
}

func readProfiles(dir string, kind host.ProfileKind) (*pprof.Profile, error) {
	files, err := os.ReadDir(dir)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	profiles := make([]*pprof.Profile, len(files))
	for i, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		if profiles[i], err = parseProfile(data, kind); err != nil {
			return nil, err
		}
	}
	return pprof.Merge(profiles)
}

var (
	amounts = map[host.ProfileKind]*pprof.ValueType{
		host.CPUProfile:   {Type: "cpu", Unit: "nanoseconds"},
		host.AllocProfile: {Type: "alloc_space", Unit: "bytes"},
		host.HeapProfile:  {Type: "inuse_space", Unit: "bytes"},
	}
	goProfiler = regexp.MustCompile(`^(runtime|net/http)/pprof\.`)
)

// parseProfile reads Go's format or the others', and keeps the count and the amount of one kind.
func parseProfile(data []byte, kind host.ProfileKind) (profile *pprof.Profile, err error) {
	amount := amounts[kind]
	if bytes.HasPrefix(data, []byte("[")) {
		if profile, err = parseStacks(data); err != nil {
			return nil, err
		}
	} else {
		if profile, err = pprof.ParseData(data); err != nil {
			return nil, err
		}
		at := slices.IndexFunc(profile.SampleType, func(of *pprof.ValueType) bool { return of.Type == amount.Type })
		if at < 1 {
			return nil, errors.New("the profile has no " + amount.Type)
		}
		for _, sample := range profile.Sample {
			sample.Value = sample.Value[at-1 : at+1]
		}
		if kind != host.CPUProfile {
			profile.FilterSamplesByName(nil, goProfiler, nil, nil)
			countAllocSamples(profile)
		}
	}
	profile.SampleType = []*pprof.ValueType{{Type: "samples", Unit: "count"}, amount}
	profile.PeriodType, profile.DefaultSampleType = amount, amount.Type
	return profile.Compact(), nil
}

// countAllocSamples replaces Go's estimate of the objects with the number of samples behind it.
func countAllocSamples(profile *pprof.Profile) {
	for _, sample := range profile.Sample {
		objects, size := float64(sample.Value[0]), float64(sample.Value[1])
		sampledShare := -math.Expm1(-size / max(objects, 1) / float64(profile.Period))
		sample.Value = []int64{int64(math.Round(objects * sampledShare)), sample.Value[1]}
	}
}

// parseStacks reads the profile of another runtime than Go.
func parseStacks(data []byte) (*pprof.Profile, error) {
	var stacks []struct {
		// Functions has the running function first, and then its callers.
		Functions []string `json:"functions"`
		Samples   int64    `json:"samples"`
		Amount    float64  `json:"amount"`
	}
	if err := json.Unmarshal(data, &stacks); err != nil {
		return nil, err
	}
	profile, locations := &pprof.Profile{}, map[string]*pprof.Location{}
	for _, stack := range stacks {
		sample := &pprof.Sample{Value: []int64{stack.Samples, int64(stack.Amount)}}
		for _, name := range stack.Functions {
			if locations[name] == nil {
				function := &pprof.Function{ID: uint64(len(locations) + 1), Name: name}
				locations[name] = &pprof.Location{ID: function.ID, Line: []pprof.Line{{Function: function}}}
				profile.Function = append(profile.Function, function)
				profile.Location = append(profile.Location, locations[name])
			}
			sample.Location = append(sample.Location, locations[name])
		}
		profile.Sample = append(profile.Sample, sample)
	}
	return profile, nil
}
