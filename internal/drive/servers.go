package drive

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/workloads"
)

// trialTime bounds the trial call. A server that is slower gets its load all the same.
const trialTime = 5 * time.Second

// Servers is every arm of a plan, started and connected for one round.
type Servers struct {
	runner *Runner
	plan   *plan.Plan
	arms   []liveArm
}

// liveArm is an arm with its running server and its open session.
type liveArm struct {
	spec   plan.Arm
	server *server.Server
	*session.Session
	// local says that the server runs on the driver's machine.
	local bool
}

// Start starts a fresh server for each arm and connects to it. With trial,
// each server that is not built in gets one call, to find a refusal before any load.
func (r *Runner) Start(ctx context.Context, p *plan.Plan, trial bool) (*Servers, error) {
	if r.ballast == nil {
		r.ballast = make([]byte, 16<<20)
	}
	servers := &Servers{runner: r, plan: p, arms: make([]liveArm, len(p.Arms))}
	errs := make([]error, len(p.Arms))
	var starting sync.WaitGroup
	for i, arm := range p.Arms {
		starting.Go(func() {
			servers.arms[i].spec = arm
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
	if arm.server, err = s.runner.Launcher.Start(ctx, arm.spec); err != nil {
		return fmt.Errorf("cannot start the server: %s", arm.spec.Scrubber().Replace(err.Error()))
	}
	arm.local = arm.spec.Server().Origin != plan.AtURL || isThisMachine(arm.server.URL.Hostname())
	options := session.Options{
		Timeout: max(s.plan.Timeout, trialTime),
		Push:    slices.ContainsFunc(s.plan.Conditions, func(c plan.Condition) bool { return c.Mode == arms.Push }),
	}
	protocol := s.runner.Protocols.Find(arm.spec.Protocol)
	if arm.Session, err = session.Open(ctx, protocol, arm.spec, arm.server, options); err != nil {
		return err
	}
	if !trial || arm.spec.Server().BuiltIn() {
		return nil
	}
	deadline := time.Now().Add(min(s.plan.Timeout, trialTime))
	op := &arms.Op{Context: ctx, Deadline: deadline, Job: workloads.Job{Text: "hello-world"}}
	if failure := arm.Perform(op, arms.Blocking, 0).Failure; failure != nil && isSetupMistake(failure) {
		return arm.Explain(failure)
	}
	return nil
}

// isSetupMistake reports whether the user must mend something first. Any other failure is a result to measure.
func isSetupMistake(failure *arms.Failure) bool {
	refused := failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
	return refused || failure.Kind == arms.TLS
}

// Lacks gives the reason why an arm's running server cannot do a mode, or "".
func (s *Servers) Lacks(arm int, mode arms.Mode) string {
	return s.arms[arm].Scrub(s.arms[arm].Client.Info().Lacks[mode])
}

// Err describes the first server that has ended on its own, if any has.
func (s *Servers) Err() error {
	for _, arm := range s.arms {
		if err := arm.server.Err(); err != nil {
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
			}
			if arm.server != nil {
				arm.server.Stop()
			}
		})
	}
	stopping.Wait()
}
