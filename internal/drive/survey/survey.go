// Package survey makes one pass of bench survey over one server: the script start,
// connect, list, close. It never calls a tool.
//
// The steps are timed as those of any script. A pass differs in two ways. It keeps the
// list, to count its tokens once the server has ended. And no other copy of the server
// runs beside it, since many servers lock a file or take a fixed port.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/oauth"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/internal/tokens"
)

// Target is a server to be surveyed.
type Target struct {
	Arm      plan.Arm
	Protocol *arms.Protocol
	Starter  server.ColdStarter
	// Timeout bounds the start with its handshake, and each later step.
	Timeout time.Duration

	memory session.Memory
	// listed is how many tools the server has once its list is whole, or nil until a pass has waited to see.
	listed *int
}

// Pass is the result of one pass.
type Pass struct {
	// Part has one sample, and an Inventory unless the pass failed.
	Part   store.Part
	Server store.Server
	// Waited is the Inventory's Start, together with any start before it that only found out the revision.
	Waited time.Duration
	// Notes and Err are without secrets.
	Notes []string
	Err   error

	target  *Target
	session *session.Session
	tools   []arms.Tool
	steps   []measure.Sample
}

// coldLauncher starts every server cold.
type coldLauncher struct{ server.ColdStarter }

func (l coldLauncher) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	return l.StartCold(ctx, arm)
}

// Pass makes one pass. The server has ended when it returns. If the first meets a
// server that wants a sign-in, the user is offered one.
func (t *Target) Pass(ctx context.Context) *Pass {
	p := t.pass(ctx, arms.SetupHandshake)
	refusal := oauth.Refusal(p.Err)
	if refusal == nil || t.listed != nil || t.Arm.Auth == plan.OAuth || t.Arm.Authorized() ||
		!strings.Contains(strings.ToLower(refusal.Challenge), "bearer") {
		return p
	}
	if !oauth.KeyringOf(ctx).Offer(t.Arm.Name) {
		p.Err = fmt.Errorf("it wants an OAuth sign-in (HTTP %d): run the survey at a terminal and answer yes, "+
			"or give its entry an Authorization header; an arm takes auth=oauth", refusal.Status)
		return p
	}
	// Some servers refuse only the list. This pass takes as long as the user does, so it is not the one to keep.
	t.Arm.Auth = plan.OAuth
	if p = t.pass(ctx, arms.SetupList); p.Err == nil {
		p = t.pass(ctx, arms.SetupHandshake)
	}
	return p
}

func (t *Target) pass(ctx context.Context, setup arms.Setup) *Pass {
	p := &Pass{target: t, Part: store.Part{Arm: t.Arm.Name, Started: time.Now()}}
	options := session.Options{Timeout: t.Timeout, Memory: &t.memory, Setup: setup}
	if p.session, p.Err = session.Start(ctx, coldLauncher{t.Starter}, t.Protocol, t.Arm, options); p.Err == nil {
		newOp := func() *arms.Op { return &arms.Op{Context: ctx, Deadline: time.Now().Add(t.Timeout)} }
		if err := p.visit(newOp); err != nil {
			p.Err = p.session.Explain(err)
		}
		p.session.Close()
		p.session.Server.Stop()
	}
	p.finish()
	return p
}

// visit notes the steps that have opened the session, and does the rest.
func (p *Pass) visit(newOp func() *arms.Op) error {
	s, found := p.session, &store.Inventory{}
	p.Server = store.Server{Arm: p.Part.Arm, Revision: s.Scrub(s.Client.Info().Revision), Transport: store.HTTP1}
	p.Part.Setup, p.Notes = s.Setup, append(s.Warnings(), s.Notes()...)
	ready := s.Began
	if s.Server.Process != nil {
		if read := s.Server.ReadyAt(); read.After(ready) && read.Before(s.Connected) {
			ready = read
		}
		p.note(arms.ActionStart, s.Server.Began, ready, measure.Counts{})
		p.Server.Transport, found.Start = store.Pipes, s.Connected.Sub(s.Server.Began)
		p.Waited = s.Connected.Sub(p.Part.Started)
	}
	found.Handshake = p.note(arms.ActionConnect, ready, s.Connected, s.Setup.Total)

	lister, ok := s.Client.(arms.Lister)
	if !ok {
		return errors.New("this client cannot list what a server offers")
	}
	if err := p.list(lister, newOp, found); err != nil {
		return fmt.Errorf("tools/list: %w", err)
	}
	if resources, prompts, err := lister.CountOthers(newOp()); err == nil {
		found.Resources, found.Prompts = &resources, &prompts
	} else {
		p.Notes = append(p.Notes, "its resources and prompts are not counted: "+arms.ScrubError(err, s.Scrub))
	}
	if s.Server.Process != nil {
		if reading, err := s.Server.Process.Read(host.Query{}); err == nil {
			found.Memory = reading.RSS
		}
		p.Part.Server = s.Server.Used()
		p.Part.Unmetered = s.Server.Unmetered()
	}
	p.Part.Inventory = found

	if client, ok := s.Client.(arms.StepClient); ok {
		before, began := s.Counts(), time.Now()
		// A server that will not end its session has still told all that is asked of it.
		_ = client.End(newOp())
		p.note(arms.ActionClose, began, time.Now(), s.Link.Counts().Minus(before))
	}
	return nil
}

// list times the listing that is whole, and keeps the tools that a model is given.
func (p *Pass) list(lister arms.Lister, newOp func() *arms.Op, found *store.Inventory) error {
	s, t := p.session, p.target
	var list arms.ToolList
	var began, ended time.Time
	var counts measure.Counts
	timed := func() (err error) {
		before := s.Counts()
		began = time.Now()
		list, err = lister.ListTools(newOp())
		ended = time.Now()
		counts = s.Counts().Minus(before)
		return err
	}
	if err := timed(); err != nil {
		return err
	}
	whole := func(tools []arms.Tool) bool { return t.listed != nil && len(tools) >= *t.listed }
	if first := len(list.Tools); len(lister.AwaitTools(newOp(), list.Tools, whole)) > first {
		if err := timed(); err != nil {
			return err
		}
		p.Notes = append(p.Notes, fmt.Sprintf("its list grew from %d to %d tools after the handshake; "+
			"the figures are those of the whole list", first, len(list.Tools)))
	}
	t.listed = cmp.Or(t.listed, new(len(list.Tools)))
	found.List, found.ListBytes = p.note(arms.ActionList, began, ended, counts), list.Bytes
	if list.Note != "" {
		p.Notes = append(p.Notes, s.Scrub(list.Note))
	}
	p.tools = slices.DeleteFunc(list.Tools, func(tool arms.Tool) bool {
		return !tool.ForModel() || !t.Arm.From.Shows(tool.Name)
	})
	if len(p.tools) < len(list.Tools) {
		p.Notes = append(p.Notes, fmt.Sprintf("a model is given %d of its %d tools, and only those are counted",
			len(p.tools), len(list.Tools)))
	}
	return nil
}

// note records a step that went well, and returns its length.
func (p *Pass) note(action arms.Action, began, ended time.Time, counts measure.Counts) time.Duration {
	sent, name := began.Sub(p.Part.Started), string(action)
	p.steps = append(p.steps, measure.Sample{
		Due: sent, Sent: sent, Done: ended.Sub(p.Part.Started), Outcome: measure.OK,
		Detail: &measure.Detail{Call: name},
	})
	p.Part.Calls = append(p.Part.Calls, measure.Call{Name: name, Counts: counts, Counted: 1})
	p.Part.Counts = p.Part.Counts.Plus(counts)
	return ended.Sub(began)
}

// finish makes the pass's sample, and does the work that has no place on the clock.
func (p *Pass) finish() {
	elapsed := time.Since(p.Part.Started)
	p.Part.Started, p.Part.Elapsed = p.Part.Started.UTC(), elapsed
	sample := measure.Sample{Done: elapsed, Outcome: measure.OK}
	sample.Detail = &measure.Detail{Steps: p.steps, Untimed: elapsed}
	for _, step := range p.steps {
		sample.Detail.Untimed -= step.Service()
	}
	if p.Err != nil {
		for _, note := range p.target.Arm.From.Notes() { // a variable that is not set may be the cause
			p.Err = fmt.Errorf("%s: %w", note, p.Err)
		}
		sample.Outcome = string(wire.Classify(p.Err).Kind)
		p.Part.Examples = map[string]string{sample.Outcome: p.Err.Error()}
	} else {
		found := p.Part.Inventory
		found.Tools, found.Example = []store.ToolCost{}, exampleCall(p.tools)
		found.Instructions = new(tokens.Count(p.session.Client.Info().Instructions))
		for _, tool := range p.tools {
			found.Names += tokens.Count(tool.Name)
			found.Tools = append(found.Tools,
				store.ToolCost{Name: p.session.Scrub(tool.Name), Tokens: tokens.Count(tool.Definition())})
		}
		if call := found.Example; call != nil && p.session.Scrub(call.Tool+call.Input) != call.Tool+call.Input {
			found.Example = nil
		} else if call != nil {
			call.SignsIn = p.session.Signer != nil
		}
	}
	p.Part.Samples = []measure.Sample{sample}
}
