package server

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"

	pprof "github.com/google/pprof/profile"

	"wirecost/internal/server/host"
)

// Profile has a built-in server sample itself. The function that it returns must be called once, and
// ends that. Each sample of its profile has two values: how many times it was taken, and the nanoseconds
// or bytes that it stands for. The profile is nil if the runtime has none of that kind.
func (s *Server) Profile(kind host.ProfileKind) (finish func() (*pprof.Profile, error), err error) {
	dir, err := os.MkdirTemp("", "wirecost-profile-")
	if err != nil {
		return nil, err
	}
	if _, err := s.Process.Read(host.Query{Profile: &host.ProfileQuery{Start: kind, Dir: dir}}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return func() (*pprof.Profile, error) {
		defer os.RemoveAll(dir)
		if _, err := s.Process.Read(host.Query{Profile: &host.ProfileQuery{Dir: dir}}); err != nil {
			return nil, err
		}
		return readProfiles(dir, kind)
	}, nil
}

// readProfiles joins the files in a folder. An agent with a backend leaves two.
func readProfiles(dir string, kind host.ProfileKind) (*pprof.Profile, error) {
	files, err := os.ReadDir(dir)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	amount := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	if kind == host.AllocProfile {
		amount = &pprof.ValueType{Type: "alloc_space", Unit: "bytes"}
	}
	profiles := make([]*pprof.Profile, len(files))
	for i, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		if filepath.Ext(file.Name()) == ".json" {
			profiles[i], err = parseStacks(data)
		} else if profiles[i], err = pprof.ParseData(data); err == nil && kind == host.AllocProfile {
			countAllocSamples(profiles[i])
		}
		if err != nil {
			return nil, err
		}
		profiles[i].SampleType = []*pprof.ValueType{{Type: "samples", Unit: "count"}, amount}
		profiles[i].PeriodType, profiles[i].DefaultSampleType = amount, amount.Type
	}
	return pprof.Merge(profiles)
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
