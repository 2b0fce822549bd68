// Package transcript records one real operation, byte for byte, so that every
// size in a report can be traced to the messages behind it.
package transcript

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// Request describes the operation to show, as flags give it.
type Request struct {
	Mode, Connection, Payload string
	Work, Poll                time.Duration
	Steps                     int
}

// Plan checks the request as a plan of one arm and one condition.
func (r Request) Plan(protocols arms.Set, arm string) (*plan.Plan, error) {
	const template = "{control: false, scenarios: [{rate: 1, work: %v, poll: %v, steps: %d}]}"
	text := fmt.Sprintf(template, r.Work, r.Poll, r.Steps)
	p, _, err := plan.Parse(protocols, "flags", []byte(text), plan.Overrides{
		Arms: []string{arm}, Mode: []string{r.Mode}, Connection: []string{r.Connection}, Payload: []string{r.Payload},
	})
	if err == nil && len(p.Conditions) > 1 {
		err = plan.Invalid(errors.New("wire shows one operation: give one mode, connection and payload"))
	}
	return p, err
}

// Record starts the plan's last arm, before which is at most its upstream,
// and does one operation of its first condition.
func Record(
	ctx context.Context, protocols arms.Set, launcher server.Launcher, p *plan.Plan,
) (*measure.Transcript, error) {
	arm, condition := p.Arms[len(p.Arms)-1], p.Conditions[0]
	transcript := &wire.Transcript{}
	takeTurns := func(scrub func(string) string) []measure.Turn {
		turns := transcript.Take()
		for i := range turns {
			turns[i].Text = scrub(turns[i].Text)
		}
		return turns
	}
	options := session.Options{Timeout: p.Timeout, Push: condition.Mode == arms.Push, Transcript: transcript}
	options.Plan, options.Protocols = p, protocols
	connected, err := session.Start(ctx, launcher, protocols.Find(arm.Protocol), arm, options)
	if failed, ok := errors.AsType[*session.Error](err); ok {
		return &measure.Transcript{Setup: takeTurns(failed.Scrub), SetupFailure: err}, nil
	} else if err != nil {
		return nil, err
	}
	defer connected.Server.Stop()
	defer connected.Close()
	info := connected.Client.Info()
	if reason := info.Lacks[condition.Mode]; reason != "" {
		return nil, plan.Invalid(fmt.Errorf("no %s here: %s", condition.Mode, connected.Scrub(reason)))
	}

	operation := &measure.Transcript{Setup: takeTurns(connected.Scrub), SetupCounts: connected.Setup}
	if condition.Connection == plan.Close {
		connected.Link.SetReuse(false)
	}
	job := workloads.Job{
		Text: workloads.Text(condition.Payload, 0), WorkMS: int(condition.Work.Milliseconds()), Steps: condition.Steps,
	}
	perform := func() *arms.Failure {
		before := connected.Counts()
		op := &arms.Op{Context: ctx, Deadline: time.Now().Add(condition.Work + condition.Poll + p.Timeout), Job: job}
		outcome := connected.Perform(op, condition.Mode, condition.Poll)
		operation.Counts, operation.Turns = connected.Counts().Minus(before), takeTurns(connected.Scrub)
		operation.Failure = nil
		operation.Result = connected.Scrub(outcome.Text())
		if failure := outcome.Failure; failure != nil {
			operation.Failure = fmt.Errorf("the operation failed (%s): %w", failure.Kind, connected.Explain(failure))
		}
		return outcome.Failure
	}
	// As in a run's trial call, the first request may still be redirected, or need a sign-in.
	detours := connected.Link.Detours()
	if err := connected.TrialWith(perform); err != nil && connected.Signer != nil {
		operation.Failure = err
	}
	if connected.Link.Detours() != detours && operation.Failure == nil {
		operation.Setup = append(operation.Setup, operation.Turns...)
		_ = perform() // the operation has its failure
	}
	operation.Warnings, operation.Notes = connected.Warnings(), connected.Notes()
	// A run's figures are for a connection in use, on which HTTP/2 has sent its settings and filled
	// its header table.
	opened := operation.Counts.Dials > 0 || arm.HTTP == plan.HTTP2
	if condition.Connection == plan.Reuse && operation.Failure == nil && opened {
		operation.Second = true
		_ = perform()
	}
	return operation, nil
}
