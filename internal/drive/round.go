package drive

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
)

// Round is one pass over a plan's conditions, on servers of its own.
type Round struct {
	*Runner
	Plan   *plan.Plan
	Folder *store.Run
	// Number counts from one.
	Number int

	// arms is nil while no server runs.
	arms []liveArm
	// memories outlast the round. Both are in the order of the plan's arms.
	memories []armMemory
	// variant is that of the servers. Each has memories of its own, since it may speak another revision.
	variant     plan.Variant
	allMemories map[plan.Variant][]armMemory
	// leaveCore is set while the driver and the servers share one core.
	leaveCore func()
}

// liveArm is an arm with its running server and its open session.
type liveArm struct {
	spec   plan.Arm
	memory *armMemory
	*session.Session
	// idle says that it has no server after all.
	idle bool
	// local says that the server runs on the driver's machine.
	local    bool
	freshRSS int64
	// loaded is set once the server has been in a window.
	loaded bool
	// warmed holds the stages that this server has been through.
	warmed map[stage]bool
}

// choose sets the variant of the servers that Start starts.
func (r *Round) choose(variant plan.Variant) {
	if r.allMemories == nil {
		r.allMemories = map[plan.Variant][]armMemory{}
	}
	if r.allMemories[variant] == nil {
		r.allMemories[variant] = make([]armMemory, len(r.Plan.Arms))
	}
	r.variant, r.memories = variant, r.allMemories[variant]
}

// prepare gives a condition the servers of its variant, and a payload that they take.
func (r *Round) prepare(ctx context.Context, condition int) error {
	if variant := r.Plan.Conditions[condition].Variant; variant != r.variant {
		if r.choose(variant); r.arms != nil {
			if err := r.Start(ctx); err != nil {
				return err
			}
		}
	}
	return r.shrink(ctx, condition)
}

// needs reports whether an arm's server has anything to do in the rest of the round. At first the run must describe
// every server that can do anything.
func (r *Round) needs(arm int) bool {
	if spec := r.Plan.Arms[arm]; len(r.Folder.Keys) == 0 && r.variant == "" {
		return !spec.Server().BuiltIn() && !spec.OnlyUpstream || slices.ContainsFunc(r.Plan.Conditions,
			func(c plan.Condition) bool { return spec.Offer(r.Protocols, c).Skip == "" })
	}
	return slices.ContainsFunc(r.Folder.Missing(r.Number), func(condition int) bool {
		return r.Plan.Conditions[condition].Variant == r.variant && r.Folder.Header.CellsOf(condition)[arm].Skip == ""
	})
}

// Start runs before_round, gives each arm that needs one a fresh server in place of any that it has, and connects.
// An arm that is not built in gets its trial call, once in a run.
func (r *Round) Start(ctx context.Context) error {
	r.Stop()
	if err := cmp.Or(ctx.Err(), server.BeforeRound(ctx, r.Launcher, r.Plan.Arms)); err != nil {
		return err
	}
	r.arms = make([]liveArm, len(r.Plan.Arms))
	errs := make([]error, len(r.arms))
	var starting sync.WaitGroup
	for i, arm := range r.Plan.Arms {
		r.arms[i] = liveArm{spec: arm, memory: &r.memories[i]}
		if !r.needs(i) {
			r.arms[i].Session, r.arms[i].idle = session.Idle(ctx, arm), true
			continue
		}
		r.arms[i].spec = r.tapped(i)
		starting.Go(func() {
			if err := r.startArm(ctx, &r.arms[i]); err != nil {
				errs[i] = &ArmError{arm.Name, err}
			}
		})
	}
	starting.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return err
	}
	for i, arm := range r.arms {
		if !arm.Foreign && arm.Server.Process != nil {
			reading, _ := arm.Server.Process.Read(host.Query{}) // a failed reading is empty
			r.arms[i].freshRSS = reading.RSS
		}
	}
	if err := r.updateHeader(); err != nil {
		return err
	}
	return r.countUpstream(ctx)
}

// Renew gives one arm a fresh server.
func (r *Round) Renew(ctx context.Context, index int) error {
	arm := &r.arms[index]
	arm.Close()
	arm.Server.Stop()
	*arm = liveArm{spec: r.tapped(index), memory: arm.memory}
	if err := r.startArm(ctx, arm); err != nil {
		return &ArmError{arm.spec.Name, err}
	}
	return nil
}

// Server returns an arm's running server.
func (r *Round) Server(arm int) *server.Server { return r.arms[arm].Server }

func (r *Round) startArm(ctx context.Context, arm *liveArm) (err error) {
	if arm.warmed = map[stage]bool{}; arm.memory.settled == nil {
		arm.memory.settled = map[stage]settled{}
	}
	options := session.Options{
		Timeout: max(r.Plan.Timeout, trialTime),
		Push:    slices.ContainsFunc(r.Plan.Conditions, func(c plan.Condition) bool { return c.Mode == arms.Push }),
		Memory:  &arm.memory.Memory,
		Share:   r.Share,
		Plan:    r.Plan, Protocols: r.Protocols, Variant: r.variant,
	}
	if !r.makesOwnCall(arm.spec) {
		options.Setup = arms.SetupList
	}
	protocol := r.Protocols.Find(arm.spec.Protocol)
	if arm.spec, err = arm.spec.In(protocol, r.variant); err != nil {
		return err
	}
	if arm.Session, err = session.Start(ctx, r.Launcher, protocol, arm.spec, options); err != nil {
		return err
	}
	arm.spec.Wiring = arm.Wiring() // for the step start
	arm.local = arm.spec.Server().Origin != plan.AtURL || isThisMachine(arm.Server.URL.Hostname())
	r.awaitTools(ctx, arm)
	if arm.Foreign && !arm.memory.tried {
		if options.Setup == arms.SetupOwnCall {
			arm.memory.callTime, err = r.try(ctx, arm)
		}
		if err == nil {
			err = r.tryTraffic(ctx, arm)
		}
		arm.memory.tried = err == nil
	}
	return err
}

// awaitTools gives a server that lists its tools late the time for those that steps call.
func (r *Round) awaitTools(ctx context.Context, arm *liveArm) {
	var called []string
	for _, c := range r.Plan.Conditions {
		for _, step := range cmp.Or(c.Traffic, &plan.Traffic{}).Steps {
			if step.Action == arms.ActionCall && !strings.Contains(step.Target, "{{") {
				called = append(called, cmp.Or(step.Target, arm.spec.Call, arms.WorkCall))
			}
		}
	}
	if lister, ok := arm.Client.(arms.Lister); ok {
		op := &arms.Op{Context: ctx, Deadline: time.Now().Add(r.Plan.Timeout)}
		lister.AwaitTools(op, arm.Client.Info().Tools, arms.HasTools(called...))
	}
}

// lacks gives the reason why an arm's running server cannot do a mode, or "".
func (r *Round) lacks(arm int, mode arms.Mode) string {
	return r.arms[arm].Scrub(r.arms[arm].Client.Info().Lacks[mode])
}

// Err describes the first server that has ended on its own, if any has.
func (r *Round) Err() error {
	for _, arm := range r.arms {
		if err := arm.Err(); err != nil {
			return &ArmError{arm.spec.Name, errors.New(arm.Scrub(err.Error()))}
		}
	}
	return nil
}

// Stop closes every session and stops every server.
func (r *Round) Stop() {
	var stopping sync.WaitGroup
	for _, arm := range r.arms {
		stopping.Go(func() {
			if arm.Session != nil {
				arm.Close()
				arm.Server.Stop()
			}
		})
	}
	stopping.Wait()
	r.arms = nil
	r.shareCore(false, nil)
}
