package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// Servers is every arm of a plan, started and connected for one round.
type Servers struct {
	runner *Runner
	plan   *plan.Plan
	arms   []liveArm
	// round counts from one.
	round int
}

// liveArm is an arm with its running server and its open session.
type liveArm struct {
	spec   plan.Arm
	memory *armMemory
	*session.Session
	// local says that the server runs on the driver's machine.
	local bool
	// loaded is set once the server has been in a window.
	loaded bool
	// warmed is set once settle has dealt with the arm, and stages then holds how that went.
	warmed bool
	stages []settledStage
}

// Start runs before_round, starts a fresh server for each arm and connects to it. With trial,
// an arm that is not built in gets its trial call, unless this Runner has made it already.
func (r *Runner) Start(ctx context.Context, p *plan.Plan, trial bool) (*Servers, error) {
	if r.ballast == nil {
		r.ballast, r.memories = make([]byte, 16<<20), map[string]*armMemory{}
	}
	if err := server.BeforeRound(ctx, p.Arms); err != nil {
		return nil, err
	}
	r.starts++
	servers := &Servers{runner: r, plan: p, arms: make([]liveArm, len(p.Arms)), round: r.starts}
	errs := make([]error, len(p.Arms))
	var starting sync.WaitGroup
	for i, arm := range p.Arms {
		r.memories[arm.Name] = cmp.Or(r.memories[arm.Name], &armMemory{})
		servers.arms[i] = liveArm{spec: arm, memory: r.memories[arm.Name]}
		starting.Go(func() {
			if err := servers.startArm(ctx, &servers.arms[i], trial); err != nil {
				errs[i] = fmt.Errorf("arm %s: %w", arm.Name, err)
			}
		})
	}
	starting.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		servers.Stop()
		return nil, err
	}
	return servers, nil
}

func (s *Servers) startArm(ctx context.Context, arm *liveArm, trial bool) (err error) {
	options := session.Options{
		Timeout: max(s.plan.Timeout, trialTime),
		Push:    slices.ContainsFunc(s.plan.Conditions, func(c plan.Condition) bool { return c.Mode == arms.Push }),
		Memory:  &arm.memory.Memory,
		Share:   s.runner.Share,
	}
	if !s.makesOwnCall(arm.spec) {
		options.Setup = arms.SetupList
	}
	able := func(c plan.Condition) bool { return arm.spec.Offer(s.runner.Protocols, c).Skip == "" }
	if arm.spec.Runtime != "" && !slices.ContainsFunc(s.plan.Conditions, able) {
		arm.Session = session.Idle(ctx, arm.spec)
		return nil
	}
	protocol := s.runner.Protocols.Find(arm.spec.Protocol)
	if arm.Session, err = session.Start(ctx, s.runner.Launcher, protocol, arm.spec, options); err != nil {
		return err
	}
	arm.local = arm.spec.Server().Origin != plan.AtURL || isThisMachine(arm.Server.URL.Hostname())
	if trial && arm.Foreign && !arm.memory.tried {
		if options.Setup == arms.SetupOwnCall {
			arm.memory.callTime, err = s.try(ctx, arm)
		}
		if err == nil {
			err = s.tryTraffic(ctx, arm)
		}
		arm.memory.tried = err == nil
	}
	return err
}

// Lacks gives the reason why an arm's running server cannot do a mode, or "".
func (s *Servers) Lacks(arm int, mode arms.Mode) string {
	return s.arms[arm].Scrub(s.arms[arm].Client.Info().Lacks[mode])
}

// Err describes the first server that has ended on its own, if any has.
func (s *Servers) Err() error {
	for _, arm := range s.arms {
		if err := arm.Err(); err != nil {
			return fmt.Errorf("arm %s: %s", arm.spec.Name, arm.Scrub(err.Error()))
		}
	}
	return nil
}

// Stop closes every session and stops every server.
func (s *Servers) Stop() {
	var stopping sync.WaitGroup
	for _, arm := range s.arms {
		stopping.Go(func() {
			if arm.Session != nil {
				arm.Close()
				arm.Server.Stop()
			}
		})
	}
	stopping.Wait()
}
