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
	"wirecost/internal/store"
	"wirecost/workloads"
)

// trialTime bounds the trial call. A server that is slower gets its load all the same.
const trialTime = 5 * time.Second

// Servers is every arm of a plan, started and connected for one round.
type Servers struct {
	runner  *Runner
	plan    *plan.Plan
	members []member
}

type member struct {
	arm    plan.Arm
	server *server.Server
	*session.Session
}

// Start starts a fresh server for each arm and connects to it. With trial,
// each of someone else's servers gets one call, to find a refusal before any load.
func (r *Runner) Start(ctx context.Context, p *plan.Plan, trial bool) (*Servers, error) {
	servers := &Servers{runner: r, plan: p, members: make([]member, len(p.Arms))}
	errs := make([]error, len(p.Arms))
	var starting sync.WaitGroup
	for i, arm := range p.Arms {
		starting.Go(func() {
			servers.members[i].arm = arm
			if err := servers.join(ctx, &servers.members[i], trial); err != nil {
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

func (c *Servers) join(ctx context.Context, m *member, trial bool) (err error) {
	if m.server, err = c.runner.Launcher.Start(ctx, m.arm); err != nil {
		return fmt.Errorf("cannot start the server: %s", m.arm.Scrubber().Replace(err.Error()))
	}
	options := session.Options{
		Timeout: max(c.plan.Timeout, trialTime),
		Push:    slices.ContainsFunc(c.plan.Conditions, func(condition plan.Condition) bool { return condition.Mode == arms.Push }),
	}
	if m.Session, err = session.Open(ctx, c.runner.Protocols.Find(m.arm.Protocol), m.arm, m.server, options); err != nil {
		return err
	}
	if !trial || m.arm.Server().BuiltIn() {
		return nil
	}
	op := &arms.Op{Context: ctx, Deadline: time.Now().Add(min(c.plan.Timeout, trialTime)), Job: workloads.Job{Text: "hello-world"}}
	if failure := m.Perform(op, arms.Blocking, 0).Failure; failure != nil && barsAllLoad(failure) {
		return m.Explain(failure)
	}
	return nil
}

// barsAllLoad tells a mistake in the setup from a fault of the server, which is a result.
func barsAllLoad(failure *arms.Failure) bool {
	return failure.Kind == arms.TLS || failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
}

func (m member) transport() store.Transport {
	switch {
	case m.server.Pipes != nil:
		return store.Pipes
	case m.arm.HTTP == plan.HTTP2 || m.Client.Info().HTTP2:
		return store.HTTP2
	}
	return store.HTTP1
}

// Lacks gives the reason why an arm's running server cannot do a mode, or "".
func (c *Servers) Lacks(arm int, mode arms.Mode) string {
	return c.members[arm].Scrub(c.members[arm].Client.Info().Lacks[mode])
}

// Err tells of the first server that has ended on its own.
func (c *Servers) Err() error {
	for _, m := range c.members {
		if err := m.server.Err(); err != nil {
			return fmt.Errorf("arm %s: %s", m.arm.Name, m.Scrub(err.Error()))
		}
	}
	return nil
}

// Stop closes every session and stops every server.
func (c *Servers) Stop() {
	var stopping sync.WaitGroup
	for _, m := range c.members {
		stopping.Go(func() {
			if m.Session != nil {
				m.Close()
			}
			if m.server != nil {
				m.server.Stop()
			}
		})
	}
	stopping.Wait()
}
