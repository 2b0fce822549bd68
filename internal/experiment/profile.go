package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/profile"
	"wirecost/internal/drive"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// allocShare is how many times shorter the window for allocations is. They give far more samples than time does.
const allocShare = 4

// sampled is one arm's profile over one window, as server.Server.Profile describes it.
type sampled profile.Window

// profiler keeps the profiles of each kind, by arm and round. It stores no latency, since sampling slows a server.
type profiler map[host.ProfileKind][]profile.Rounds

// Profile samples one or two servers under a plan's load.
func (l *Lab) Profile(ctx context.Context, p *plan.Plan, out string) Outcome {
	p, err := l.profilePlan(*p)
	dir := cmp.Or(out, store.DefaultDir("profile", time.Now()))
	if err = cmp.Or(plan.Invalid(err), store.CheckFree(dir)); err != nil {
		return Outcome{Err: err}
	}
	run, profiles := &store.Run{Header: l.header(p)}, profiler{}
	stopped := l.measure(ctx, p, run, drive.Method{Block: profiles.block})
	rounds := len(run.Keys) / len(p.Conditions)
	if rounds == 0 {
		return Outcome{Err: stopped}
	}
	result, err := profiles.store(dir, &run.Header, rounds)
	write := func(w io.Writer, format string) error { return report.WriteProfile(w, format, result) }
	return Outcome{write, errors.Join(stopped,
		cmp.Or(err, l.storePage(dir, store.ReportFile, store.ProfileFile, write)))}
}

// profilePlan returns a plan with only the arms that were named, and the conditions that suit them all.
func (l *Lab) profilePlan(p plan.Plan) (*plan.Plan, error) {
	p.Arms = analysis.Filter(p.Arms, func(arm plan.Arm) bool { return !arm.Control && !arm.Added })
	if len(p.Arms) > 2 {
		return nil, fmt.Errorf("these runtimes make %d arms, and a profile has two at most", len(p.Arms))
	}
	for i, arm := range p.Arms {
		if p.Arms[i].Baseline = ""; !arm.Server().BuiltIn() {
			return nil, fmt.Errorf("arm %s: only a built-in server samples itself for bench; "+
				"run this one under its own runtime's profiler, and load it with bench run", arm.Name)
		}
	}
	var able []plan.Condition
	for i, c := range p.Conditions {
		if reason := l.profileSkip(p.Arms, c); reason != "" {
			l.Warn(fmt.Sprintf("%s is skipped: %s", p.Title(i), reason))
		} else {
			able = append(able, c)
		}
	}
	if p.Conditions = able; len(able) == 0 {
		return nil, errors.New("nothing is left to profile")
	}
	return &p, nil
}

// profileSkip returns why a condition cannot be profiled in all arms, or "".
func (l *Lab) profileSkip(all []plan.Arm, c plan.Condition) string {
	if c.Traffic.Has(arms.ActionStart) || c.Sessions > 1 {
		return "start and sessions replace the server's process, and a profile follows one"
	}
	for _, arm := range all {
		if reason := arm.Offer(l.Protocols, c).Skip; reason != "" {
			return "arm " + arm.Name + ": " + reason
		}
	}
	return ""
}

func (p profiler) block(ctx context.Context, round *drive.Round, condition int) ([]store.Part, error) {
	for _, cell := range round.Folder.Header.Cells {
		if cell.Skip != "" {
			return nil, plan.Invalid(fmt.Errorf("arm %s: %s", cell.Arm, cell.Skip))
		}
	}
	// Go's profile of allocations cannot be reset, so each condition gets fresh servers.
	if round.Folder.RoundsBegun() == round.Number {
		if err := round.Start(ctx); err != nil {
			return nil, err
		}
	}
	load := round.Load(condition, round.Random(condition).Uint64())
	warm, cpu, alloc := load, load, load
	warm.Duration, cpu.Condition.Warmup = load.Condition.Warmup, 0
	alloc.Condition.Warmup, alloc.Duration = 0, load.Duration/allocShare
	if alloc.Rate > 0 && alloc.Operations(alloc.Duration) == 0 {
		alloc.Duration = load.Duration
	}
	windows := round.Groups(condition)
	if round.Number%2 == 0 {
		slices.Reverse(windows)
	}
	for _, window := range windows {
		if warm.Duration > 0 {
			if _, err := round.Window(ctx, warm, window); err != nil {
				return nil, err
			}
		}
		if err := p.sample(ctx, round, host.CPUProfile, cpu, window); err != nil {
			return nil, err
		}
		if err := p.sample(ctx, round, host.AllocProfile, alloc, window); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (p profiler) sample(
	ctx context.Context, round *drive.Round, kind host.ProfileKind, load pace.Load, window []int,
) (err error) {
	var finishers []func() (*pprof.Profile, error)
	for _, arm := range window {
		var finish func() (*pprof.Profile, error)
		if finish, err = round.Server(arm).Profile(kind); err != nil {
			break
		}
		finishers = append(finishers, finish)
	}
	var parts []store.Part
	if err == nil {
		parts, err = round.Window(ctx, load, window)
	}
	if p[kind] == nil {
		p[kind] = make([]profile.Rounds, len(round.Plan.Arms))
	}
	for i, finish := range finishers {
		taken, lost := finish()
		if err = cmp.Or(ctx.Err(), err, lost); err != nil || taken == nil {
			continue
		}
		s, rounds := sampled{Profile: taken}, &p[kind][window[i]]
		if err = s.fit(kind, parts[i]); err != nil {
			err = fmt.Errorf("arm %s: %w", parts[i].Arm, err)
		}
		for len(*rounds) < round.Number {
			*rounds = append(*rounds, nil)
		}
		(*rounds)[round.Number-1] = append((*rounds)[round.Number-1], profile.Window(s))
	}
	return err
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// store writes one file for each arm and kind, from so many whole rounds. The result is whole even after an error.
func (p profiler) store(dir string, header *store.Header, rounds int) (result report.Profile, err error) {
	result = report.Profile{Header: header, Rounds: rounds}
	for _, arm := range header.Plan.Arms {
		result.Arms = append(result.Arms, arm.Name)
	}
	for _, kind := range []host.ProfileKind{host.CPUProfile, host.AllocProfile} {
		var sides [2]profile.Rounds
		found := 0
		for arm, name := range result.Arms {
			own := p[kind][arm]
			if len(own) == 0 {
				continue
			}
			sides[arm+2-len(result.Arms)], found = own[:rounds], found+1
			name = notInFileName.ReplaceAllString(name, "-")
			file := filepath.Join(dir, fmt.Sprintf("%d-%.80s.%s.pprof", arm+1, name, kind))
			result.Files = append(result.Files, file)
			err = cmp.Or(err, writeMerged(file, own[:rounds]))
		}
		if table := profile.Compare(sides[0], sides[1]); kind == host.CPUProfile {
			result.CPU = table
		} else if found == len(result.Arms) {
			result.Alloc = &table
		}
	}
	return result, err
}

func writeMerged(file string, rounds profile.Rounds) error {
	var all []*pprof.Profile
	for _, window := range slices.Concat(rounds...) {
		all = append(all, window.Profile)
	}
	merged, err := pprof.Merge(all)
	if err != nil {
		return err
	}
	return store.WriteFile(file, merged.Write)
}

// fit counts the operations, and scales the samples so that they add up to what the process has used.
// A sampler misses some of its ticks, and the process's own counters miss nothing.
func (s *sampled) fit(kind host.ProfileKind, part store.Part) error {
	for _, sample := range part.Samples {
		switch sample.Outcome {
		case measure.OK:
			s.Operations++
		case measure.Shed:
		default:
			return fmt.Errorf("an operation failed (%s), so a profile would mislead; bench run shows why",
				sample.Outcome)
		}
	}
	if s.Operations == 0 || part.Server == nil {
		return errors.New("no operation was measured; raise the rate or the duration")
	}
	used := new(int64(part.Server.CPU))
	if kind == host.AllocProfile {
		used = part.Server.AllocBytes
	}
	var caught int64
	for _, sample := range s.Profile.Sample {
		caught += sample.Value[1]
	}
	if caught == 0 && kind == host.CPUProfile {
		addUnsampled(s.Profile, *used)
		return nil
	}
	if used == nil || caught == 0 {
		return nil
	}
	return s.Profile.ScaleN([]float64{1, float64(*used) / float64(caught)})
}

// addUnsampled gives the CPU time of a window in which the sampler caught nothing to a function that says so.
// The totals then stay right, and one light load does not end the profile of the others.
func addUnsampled(profile *pprof.Profile, used int64) {
	function := &pprof.Function{ID: 1, Name: "(too idle to be sampled)"}
	location := &pprof.Location{ID: 1, Line: []pprof.Line{{Function: function}}}
	profile.Function, profile.Location = []*pprof.Function{function}, []*pprof.Location{location}
	profile.Sample = []*pprof.Sample{{Location: profile.Location, Value: []int64{1, used}}}
}
