package traffic

import (
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
)

// startFailed is the kind of failure of a start step.
const startFailed arms.Kind = "start_failed"

// pass is one operation in progress.
type pass struct {
	*pace.Pass
	arm          *Arm
	session      *session.Session
	conversation *arms.Conversation
	// alone is set if nothing else uses the session. Its traffic up to the latest step is then in before.
	alone  bool
	before measure.Counts
	// once leaves out repeats, and unpaused the pauses.
	once, unpaused bool
	slowest        time.Duration

	// server is the one that a start step has started, until its usage has been read.
	server *server.Server
	closed bool
}

func (a *Arm) newPass(paced *pace.Pass) *pass {
	p := &pass{Pass: paced, arm: a, session: a.sessionOf(paced.Seq)}
	if p.session != a.config.Session {
		p.Scrub = p.session.Scrub
	}
	return p
}

// script does the steps in order, up to the first that fails.
func (p *pass) script(number int) {
	p.conversation = &arms.Conversation{}
	for i := 0; i < len(p.arm.steps) && p.Failure == nil && p.Context.Err() == nil; i++ {
		switch step := &p.arm.steps[i]; step.Action {
		case arms.ActionStart:
			if p.start(); p.server != nil {
				defer p.server.Stop()
			}
		case arms.ActionConnect:
			if p.connect(i); p.Failure == nil {
				defer p.leave()
			}
		case arms.ActionPause:
			if !p.unpaused {
				_ = clock.Pause(p.Context, time.Duration(step.Repeat)*step.Pause) // the loop looks at the context
			}
		case arms.ActionClose:
			p.close(i)
		case arms.ActionAbandon:
			p.abandon(i)
		default:
			for turn := 0; turn < step.Repeat && p.Failure == nil && (turn == 0 || !p.once); turn++ {
				p.request(i, number*step.Repeat+turn)
			}
		}
	}
}

// start starts a server. If that works, connect notes the step, since it may show when the server was ready.
func (p *pass) start() {
	began := time.Now()
	var err error
	if p.server, err = p.arm.config.Launcher.(server.ColdStarter).StartCold(p.Context, p.arm.config.Arm); err != nil {
		failure := arms.Fail(startFailed, nil, "%v", err)
		p.Note(0, nil, &pace.Outcome{Sent: began, Done: time.Now(), Failure: failure})
	}
	p.arm.count(0, measure.Counts{})
}

func (p *pass) connect(index int) {
	target, timeout := p.session.Server, p.Load.Timeout
	if p.server != nil {
		// A program on pipes is still loading.
		target, timeout = p.server, max(timeout, server.DefaultStartTimeout)
	}
	outcome := pace.Outcome{Sent: time.Now()}
	opened, err := p.session.Another(p.Context, target, timeout, p.Load.Condition)
	if outcome.Done = time.Now(); err != nil {
		cause := wire.Classify(err)
		outcome.Failure = &arms.Failure{Kind: cause.Kind, Status: cause.Status, Message: err.Error()}
	} else {
		outcome.Sent, outcome.Done = opened.Began, opened.Connected
		p.session, p.alone, p.Scrub = opened, true, opened.Scrub
		p.before = opened.Counts()
		p.arm.count(index, opened.Setup.Total)
		if !p.Load.Use().Reuse {
			opened.Link.SetReuse(false)
		}
	}
	if p.server != nil {
		ready := p.server.ReadyAt()
		if ready.After(outcome.Done) { // it never read
			ready = outcome.Done
		}
		if ready.After(outcome.Sent) {
			outcome.Sent = ready
		}
		p.Note(0, nil, &pace.Outcome{Sent: p.server.Began, Done: ready})
	}
	p.note(index, nil, &outcome)
}

// request does a call, a list, a read or a prompt. The turn chooses among its inputs.
func (p *pass) request(index, turn int) {
	step := &p.arm.steps[index]
	target, mode := step.inTurn(turn), arms.Blocking
	target.Client, target.Receiver = p.session.Client, p.session.Receiver
	if step.Action == arms.ActionCall {
		mode = p.Load.Mode
	}
	op := p.NewOp(step.ctx)
	op.Conversation = p.conversation
	if op.HangsUp = step.HangUp > 0; op.HangsUp {
		op.Deadline = time.Now().Add(step.HangUp)
	}
	outcome := target.Perform(op, mode, p.Load.Poll)
	if op.HangsUp && outcome.Failure != nil && outcome.Failure.Kind == arms.Timeout {
		p.note(index, nil, &pace.Outcome{Sent: outcome.Sent, Done: outcome.Done})
	} else {
		p.note(index, &target, &outcome)
	}
	p.countAlone(index)
}

// close ends the protocol's session and its connections. Ending a started server is not timed.
func (p *pass) close(index int) {
	p.readServer()
	op := p.NewOp(p.Context)
	outcome := pace.Outcome{Sent: time.Now()}
	err := p.session.Client.(arms.StepClient).End(op)
	p.session.Link.Close()
	if outcome.Done, p.closed = time.Now(), true; err != nil {
		outcome.Failure = wire.Classify(err)
	}
	p.note(index, nil, &outcome)
	p.countAlone(index)
}

// abandon drops the session's connections. What its client then does to end the session reaches nobody.
func (p *pass) abandon(index int) {
	p.readServer()
	began := time.Now()
	p.session.Link.Close()
	p.note(index, nil, &pace.Outcome{Sent: began, Done: time.Now()})
	p.countAlone(index)
}

func (p *pass) note(index int, target *pace.Target, outcome *pace.Outcome) {
	p.slowest = max(p.slowest, outcome.Done.Sub(outcome.Sent))
	p.Note(index, target, outcome)
}

// leave ends the session that connect has opened, off the clock unless a close step has done so.
func (p *pass) leave() {
	if p.readServer(); !p.closed {
		p.session.Close()
	}
	if p.session.Link.Starved() {
		p.arm.mu.Lock()
		defer p.arm.mu.Unlock()
		p.arm.starved = true
	}
}

// readServer comes before the session ends, since a server on pipes ends with it.
func (p *pass) readServer() {
	if p.server == nil {
		return
	}
	used := p.server.Used()
	p.server = nil
	p.arm.mu.Lock()
	defer p.arm.mu.Unlock()
	p.arm.started = p.arm.started.Then(used)
}
