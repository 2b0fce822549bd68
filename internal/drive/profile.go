package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// allocShare is how many times shorter the window for allocations is. They give far more samples than time does.
const allocShare = 4

// Sampled is one arm's profile over one window, as server.Server.Profile describes it.
type Sampled struct {
	Kind       host.ProfileKind
	Profile    *pprof.Profile
	Operations int
	Server     store.Server
}

// ProfiledRound holds, for each arm, the profiles of one round under every condition.
type ProfiledRound [][]Sampled

// ProfileSkip returns why a condition cannot be profiled in all of a plan's arms, or "".
func ProfileSkip(protocols arms.Set, p *plan.Plan, c plan.Condition) string {
	if c.Traffic.Has(arms.ActionStart) || c.Sessions > 1 {
		return "start and sessions replace the server's process, and a profile follows one"
	}
	for _, arm := range p.Arms {
		if reason := arm.Offer(protocols, c).Skip; reason != "" {
			return "arm " + arm.Name + ": " + reason
		}
	}
	return ""
}

// Profile samples the built-in servers of a plan under its load, and stores no latency,
// since sampling slows a server. It returns the rounds that it finished, also with an error.
func (r *Runner) Profile(ctx context.Context, p *plan.Plan) (rounds []ProfiledRound, err error) {
	takes := func(c plan.Condition) time.Duration {
		return (c.Duration + c.Duration/allocShare + 2*c.Warmup) * time.Duration(len(p.Windows(c, allArms(p))))
	}
	var left time.Duration
	for _, c := range p.Conditions {
		left += takes(c) * time.Duration(p.Rounds)
	}
	for round := range p.Rounds {
		profiled := make(ProfiledRound, len(p.Arms))
		for i, c := range p.Conditions {
			if r.Progress != nil {
				r.Progress(Step{Round: round + 1, Rounds: p.Rounds, Label: p.Title(i), Takes: takes(c), Left: left})
			}
			left -= takes(c)
			// Go's profile of allocations cannot be reset, so each condition gets fresh servers.
			alone := *p
			alone.Conditions, alone.Seed = []plan.Condition{c}, p.Seed+uint64(round)
			if err := r.profileCondition(ctx, &alone, round, profiled); err != nil {
				return rounds, cmp.Or(ctx.Err(), err)
			}
		}
		rounds = append(rounds, profiled)
	}
	return rounds, nil
}

func allArms(p *plan.Plan) []int {
	indexes := make([]int, len(p.Arms))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func (r *Runner) profileCondition(ctx context.Context, p *plan.Plan, round int, into ProfiledRound) error {
	servers, err := r.Start(ctx, p, false)
	if err != nil {
		return err
	}
	defer servers.Stop()
	condition := p.Conditions[0]
	for i, arm := range p.Arms {
		if reason := servers.Lacks(i, condition.Mode); reason != "" {
			return plan.Invalid(fmt.Errorf("arm %s: %s", arm.Name, reason))
		}
	}
	warm, cpu, alloc := condition, condition, condition
	warm.Duration, cpu.Warmup, alloc.Warmup, alloc.Duration = warm.Warmup, 0, 0, alloc.Duration/allocShare
	if alloc.Rate > 0 && alloc.Operations(alloc.Duration) == 0 {
		alloc.Duration = condition.Duration
	}

	windows := p.Windows(condition, allArms(p))
	if round%2 == 1 {
		slices.Reverse(windows)
	}
	for _, window := range windows {
		if warm.Warmup > 0 {
			if _, err := servers.Window(ctx, warm, p.Seed, window); err != nil {
				return err
			}
		}
		if err := servers.profileWindow(ctx, host.CPUProfile, cpu, window, into); err != nil {
			return err
		}
		if err := servers.profileWindow(ctx, host.AllocProfile, alloc, window, into); err != nil {
			return err
		}
	}
	return nil
}

func (s *Servers) profileWindow(
	ctx context.Context, kind host.ProfileKind, c plan.Condition, window []int, into ProfiledRound,
) (err error) {
	var finishers []func() (*pprof.Profile, error)
	for _, arm := range window {
		var finish func() (*pprof.Profile, error)
		if finish, err = s.arms[arm].Server.Profile(kind); err != nil {
			break
		}
		finishers = append(finishers, finish)
	}
	var parts []store.Part
	if err == nil {
		parts, err = s.Window(ctx, c, s.plan.Seed, window)
	}
	for i, finish := range finishers {
		profile, lost := finish()
		if err = cmp.Or(err, lost); err != nil || profile == nil {
			continue
		}
		sampled := Sampled{Kind: kind, Profile: profile, Server: s.describe(s.arms[window[i]])}
		if err = sampled.fit(parts[i]); err != nil {
			err = fmt.Errorf("arm %s: %w", parts[i].Arm, err)
		}
		into[window[i]] = append(into[window[i]], sampled)
	}
	return err
}

// fit counts the operations, and scales the samples so that they add up to what the process has used.
// A sampler misses some of its ticks, and the process's own counters miss nothing.
func (s *Sampled) fit(part store.Part) error {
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
	if s.Kind == host.AllocProfile {
		used = part.Server.AllocBytes
	}
	var sampled int64
	for _, sample := range s.Profile.Sample {
		sampled += sample.Value[1]
	}
	if sampled == 0 && s.Kind == host.CPUProfile {
		addUnsampled(s.Profile, *used)
		return nil
	}
	if used == nil || sampled == 0 {
		return nil
	}
	return s.Profile.ScaleN([]float64{1, float64(*used) / float64(sampled)})
}

// addUnsampled gives the CPU time of a window in which the sampler caught nothing to a function that says so.
// The totals then stay right, and one light load does not end the profile of the others.
func addUnsampled(profile *pprof.Profile, used int64) {
	function := &pprof.Function{ID: 1, Name: "(too idle to be sampled)"}
	location := &pprof.Location{ID: 1, Line: []pprof.Line{{Function: function}}}
	profile.Function, profile.Location = []*pprof.Function{function}, []*pprof.Location{location}
	profile.Sample = []*pprof.Sample{{Location: profile.Location, Value: []int64{1, used}}}
}
