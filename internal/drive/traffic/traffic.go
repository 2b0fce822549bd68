// Package traffic does the operations of scripts and mixes, and holds the many sessions of a scenario.
//
// Package pace decides when an operation is due, and this package what it is. An
// operation of a mix is one call, drawn by weight (draw.go). An operation of a script
// is one pass over its steps (pass.go). A pass with a connect step opens a session of
// its own, and with a start step a server too. Any other operation runs in one of
// the sessions that are open for the whole window (sessions.go).
//
// Each step's traffic is counted apart (count.go). That is simple in a session that
// one pass has to itself. In a shared session the link keeps a tally for each
// step. Where it cannot, as on HTTP/2, the steps are done a few more times after
// the window, one at a time, and counted then.
package traffic

import (
	"cmp"
	"context"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
)

// trialTurn is the turn before the first. It has a file's last input, which leaves the others new to the server.
const trialTurn = -1

// Config says whose traffic an Arm makes.
type Config struct {
	Arm plan.Arm
	// Session is the one that is open for the whole round.
	Session  *session.Session
	Launcher server.Launcher
	// Seed fixes the draws of a mix. It is the same for the whole run.
	Seed uint64
}

// Arm does one condition's operations for one arm, in one window and its warm-up.
type Arm struct {
	config Config
	load   pace.Load
	// steps is empty where an operation is one call of the arm's own.
	steps []step
	draws *draws
	// sessions begins with the round's own.
	sessions []*session.Session
	memory   *measure.SessionMemory

	mu sync.Mutex
	// counted holds the traffic of the steps that had a session to themselves.
	counted []measure.Call
	// started is what the servers of start steps used, or nil.
	started *measure.Usage
	starved bool
}

// step is a step of the plan, ready to be performed in any session.
type step struct {
	plan.Step
	target pace.Target
	// ctx makes a shared link count for tally.
	ctx   context.Context
	tally *wire.Tally
}

// New prepares an arm for a load. It sends nothing.
func New(ctx context.Context, config Config, load pace.Load) *Arm {
	a := &Arm{config: config, load: load, sessions: []*session.Session{config.Session}}
	if load.Traffic != nil {
		for _, planned := range load.Traffic.Steps {
			a.steps = append(a.steps, step{Step: planned, target: targetOf(config, planned)})
		}
		if !load.Traffic.Script {
			a.draws = newDraws(load.Traffic, config.Seed, load.Used)
		}
	}
	a.Reset(ctx)
	return a
}

// targetOf says what a step sends and what its result must be. A step that
// names neither another tool nor an input is held to what the arm expects.
func targetOf(config Config, planned plan.Step) pace.Target {
	target, own := config.Session.Target, config.Arm.Config()
	target.Call = planned.Call()
	if target.Call == nil {
		return target
	}
	as := own.With(target.Call)
	if as.WholeResult || as.Call != own.Call {
		target.Exact, target.Expect = false, ""
	}
	if planned.Expect != "" {
		target.Exact, target.Expect = false, planned.Expect
	}
	if planned.Action == arms.ActionCall && target.Call.Input == nil && as.Call == own.Call {
		target.Call.Input = own.Input // it may hold {{seq}}
	}
	return target
}

// inTurn returns the step's target with the input of a turn.
func (s *step) inTurn(turn int) pace.Target {
	target := s.target
	if count := len(s.Inputs); count > 0 {
		target.Call = s.Call()
		target.Call.Input = s.Inputs[(turn%count+count)%count]
	}
	return target
}

// Target returns what package pace is to offer the load to.
func (a *Arm) Target() pace.Target {
	target := a.config.Session.Target
	if a.load.Traffic != nil {
		target.Traffic = a
	} else if len(a.sessions) > 1 {
		target.InSession = func(seq int) (*pace.Target, func(string) string) {
			open := a.sessionOf(seq)
			return &open.Target, open.Scrub
		}
	}
	return target
}

// Drawn implements pace.Traffic.
func (a *Arm) Drawn(number int) string { return a.steps[a.draws.call(number)].Name }

// Perform implements pace.Traffic.
func (a *Arm) Perform(paced *pace.Pass) {
	p, number := a.newPass(paced), paced.Load.Number(paced.Seq)
	switch {
	case a.draws == nil && paced.Load.OneInput:
		p.script(trialTurn)
	case a.draws == nil:
		p.script(number)
	case paced.Load.OneInput:
		p.request(a.draws.call(number), trialTurn)
	default:
		p.request(a.draws.call(number), a.draws.turn(number))
	}
}

// Trial does each step once, before any load, and returns the time of the slowest. It starts
// no server. The error says that the user must mend something first, as for Session.Trial.
func (a *Arm) Trial(ctx context.Context, timeout time.Duration) (slowest time.Duration, err error) {
	if a.load.Traffic.Has(arms.ActionStart) {
		return 0, nil
	}
	load := a.load
	load.Mode, load.Work, load.Jitter, load.Steps, load.Timeout = arms.Blocking, 0, 0, 0, timeout
	perform := func() (failure *arms.Failure) {
		p := a.newPass(pace.NewPass(ctx, &load, 0))
		if p.once, p.unpaused = true, true; a.draws == nil {
			p.script(trialTurn)
			failure = p.Failure
		}
		for i := 0; a.draws != nil && i < len(a.steps); i++ {
			p.request(i, trialTurn)
			failure = cmp.Or(failure, p.Failure)
		}
		slowest = p.slowest
		return failure
	}
	err = a.config.Session.TrialWith(perform)
	return slowest, err
}
