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
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// profileKinds are taken in this order, each in a window that is so many times shorter than the plan's. Allocations
// give far more samples than time does, and the heap takes two windows.
var profileKinds = []struct {
	kind    host.ProfileKind
	shorter time.Duration
}{{host.CPUProfile, 1}, {host.AllocProfile, 4}, {host.HeapProfile, 2}}

var errNothingToProfile = errors.New("nothing is left to profile")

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
	l.profiling = true
	run, profiles := &store.Run{Header: l.header(p)}, profiler{}
	stopped := l.measure(ctx, p, run, drive.Method{Block: profiles.block})
	rounds := run.RoundsBegun()
	if rounds > 0 && len(run.Missing(rounds)) > 0 {
		rounds--
	}
	if rounds == 0 || profiles[host.CPUProfile] == nil {
		return Outcome{Err: cmp.Or(stopped, plan.Invalid(errNothingToProfile))}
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
		if p.Arms[i].Baseline = ""; arm.URL != "" || arm.Image != "" {
			return nil, fmt.Errorf("arm %s: %w", arm.Name, server.ErrNoProfile)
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
		return nil, errNothingToProfile
	}
	return &p, nil
}

// profileSkip returns why a condition cannot be profiled in all arms, or "".
func (l *Lab) profileSkip(all []plan.Arm, c plan.Condition) string {
	if c.Traffic.Has(arms.ActionStart) || c.Sessions > 1 {
		return "start and sessions replace the server's process, and a profile follows one"
	}
	if c.Untimed && c.Idle > 0 {
		return "a profile is of calls"
	}
	for _, arm := range all {
		if reason := arm.Offer(l.Protocols, c).Skip; reason != "" {
			return "arm " + arm.Name + ": " + reason
		}
	}
	return ""
}

func (p profiler) block(ctx context.Context, round *drive.Round, condition int) ([]store.Part, error) {
	for _, cell := range round.Folder.Header.CellsOf(condition) {
		if cell.Skip != "" && round.Number == 1 {
			round.Warn(fmt.Sprintf("%s is skipped: arm %s: %s", round.Plan.Title(condition), cell.Arm, cell.Skip))
		}
		if cell.Skip != "" {
			return nil, nil
		}
	}
	// Go's profile of allocations cannot be reset, so each condition gets fresh servers.
	if round.Folder.RoundsBegun() == round.Number {
		if err := round.Start(ctx); err != nil {
			return nil, err
		}
	}
	load := round.Load(condition, round.Random(condition).Uint64())
	warm := load
	warm.Duration, load.Condition.Warmup = load.Condition.Warmup, 0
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
		for _, of := range profileKinds {
			own := load
			if short := load.Duration / of.shorter; load.Rate == 0 || load.Operations(short) > 0 {
				own.Duration = short
			}
			if err := p.sample(ctx, round, of.kind, own, window); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// sample takes one kind of profile of the arms in a window, and keeps it.
func (p profiler) sample(
	ctx context.Context, round *drive.Round, kind host.ProfileKind, load pace.Load, window []int,
) (err error) {
	// Calls in flight and caches of a fixed size are in both profiles of the heap, and only what grows is left.
	var before []sampled
	if kind == host.HeapProfile {
		if before, err = take(ctx, round, kind, load, window); err != nil {
			return err
		}
	}
	all, err := take(ctx, round, kind, load, window)
	if p[kind] == nil {
		p[kind] = make([]profile.Rounds, len(round.Plan.Arms))
	}
	for i, s := range all {
		if s.Profile != nil && before != nil && err == nil {
			s.Profile, err = server.Growth(before[i].Profile, s.Profile)
		}
		if s.Profile == nil || err != nil {
			continue
		}
		rounds := &p[kind][window[i]]
		for len(*rounds) < round.Number {
			*rounds = append(*rounds, nil)
		}
		(*rounds)[round.Number-1] = append((*rounds)[round.Number-1], profile.Window(s))
	}
	return err
}

// take sends a load to the arms of a window while they sample themselves.
func take(
	ctx context.Context, round *drive.Round, kind host.ProfileKind, load pace.Load, window []int,
) (all []sampled, err error) {
	note := func(i int, failure error) {
		if failure != nil && err == nil {
			err = fmt.Errorf("arm %s: %w", round.Plan.Arms[window[i]].Name, failure)
		}
	}
	var finishers []func() (*pprof.Profile, error)
	for i, arm := range window {
		finish, failure := round.Server(arm).Profile(ctx, kind, load.Duration)
		if note(i, failure); err != nil {
			break
		}
		finishers = append(finishers, finish)
	}
	var parts []store.Part
	if err == nil {
		parts, err = round.Window(ctx, load, window)
	}
	all = make([]sampled, len(finishers))
	for i, finish := range finishers {
		taken, lost := finish()
		if note(i, lost); err == nil && taken != nil {
			all[i].Profile = taken
			note(i, all[i].fit(kind, parts[i]))
		}
	}
	return all, cmp.Or(ctx.Err(), err)
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// store writes one file for each arm and kind, from so many whole rounds. The result is whole even after an error.
func (p profiler) store(dir string, header *store.Header, rounds int) (result report.Profile, err error) {
	result = report.Profile{Header: header, Rounds: rounds}
	for _, arm := range header.Plan.Arms {
		result.Arms = append(result.Arms, arm.Name)
	}
	for _, of := range profileKinds {
		var sides [2]profile.Rounds
		kind, found := of.kind, 0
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
		switch table := profile.Compare(sides[0], sides[1]); {
		case kind == host.CPUProfile:
			result.CPU = table
		case found < len(result.Arms):
		case kind == host.AllocProfile:
			result.Alloc = &table
		default:
			result.Retained = &table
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
	if part.Unmetered != "" {
		return fmt.Errorf("%w\n%s", server.ErrNoProfile, part.Unmetered)
	}
	if s.Operations == 0 || part.Server == nil {
		return errors.New("no operation was measured; raise the rate or the duration")
	}
	used := new(int64(part.Server.CPU))
	if kind == host.AllocProfile {
		used = part.Server.AllocBytes
	}
	switch caught := server.Total(s.Profile); {
	case kind == host.HeapProfile:
	case caught == 0 && kind == host.CPUProfile:
		// The totals then stay right, and one light load does not end the profile of the others.
		server.AddUnsampled(s.Profile, "(too idle to be sampled)", 1, *used)
	case caught != 0 && used != nil:
		return s.Profile.ScaleN([]float64{1, float64(*used) / float64(caught)})
	}
	return nil
}
