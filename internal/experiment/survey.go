package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive"
	"wirecost/internal/drive/survey"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Survey starts each server of an MCP client's file several times, one server at a time.
// A maxTime above zero ends the rounds early, though not before they give an interval.
func (l *Lab) Survey(
	ctx context.Context, options plan.SurveyOptions, maxTime time.Duration, out string, budgets []string,
) Outcome {
	s, err := plan.LoadSurvey(l.Protocols, options)
	if err != nil {
		return Outcome{Err: err}
	}
	header := l.header(&s.Plan)
	header.Survey = &store.Survey{Config: options.Config, Disabled: s.Disabled}
	for i, arm := range s.Arms { // a server at a URL takes part too, without the script's start
		header.Cells[i].Contract, header.Cells[i].Skip = arms.ByProtocol, s.Problems[arm.Name]
	}
	folder, err := create(out, header)
	if err != nil {
		return Outcome{Err: err}
	}
	l.announce(s)
	return l.Conclude(folder, budgets, l.measureSurvey(ctx, &s.Plan, folder, maxTime))
}

// announce says what a survey is about to start, without secrets.
func (l *Lab) announce(survey *plan.Survey) {
	l.Say("about to start these servers, one at a time; no tool will be called:")
	for _, arm := range survey.Redacted().Arms {
		what := cmp.Or(page.Command(arm.Command...), "connects to its url")
		if problem := survey.Problems[arm.Name]; problem != "" {
			what = "left out: " + problem
		}
		l.Say("  " + arm.Name + ": " + what)
	}
	l.Say("the first start of each is not counted, since it may download a package")
}

// surveyor measures the blocks of a survey.
type surveyor struct {
	// targets is in the order of the plan's arms.
	targets []survey.Target
	// takes is how long a pass over all servers took before the rounds.
	takes time.Duration
}

func (l *Lab) measureSurvey(ctx context.Context, p *plan.Plan, folder *store.Run, maxTime time.Duration) error {
	if folder.Complete() {
		return nil
	}
	s := &surveyor{targets: make([]survey.Target, len(p.Arms))}
	starter := &server.Local{Protocols: l.Protocols, StartTimeout: max(p.Timeout, server.DefaultStartTimeout)}
	for i, arm := range p.Arms {
		s.targets[i] = survey.Target{
			Arm: arm, Protocol: l.Protocols.Find(arm.Protocol), Starter: starter, Timeout: p.Timeout,
		}
	}
	if err := s.startFirst(ctx, folder); err != nil {
		folder.DiscardIfEmpty()
		return SayInterrupted(err)
	}
	return l.measure(ctx, p, folder, drive.Method{
		Begin: func(context.Context, *drive.Round) error { return nil }, // no server outlasts its pass
		Block: s.block, Takes: func(*drive.Round, int) time.Duration { return s.takes },
		MaxTime: maxTime, FewestRounds: stats.MinRounds,
	})
}

// startFirst makes one pass over each server that is in no figure, since a first start may download
// a package or fill a cache. A server that fails it is skipped, unless the run already has rounds.
func (s *surveyor) startFirst(ctx context.Context, folder *store.Run) error {
	header, fresh := &folder.Header, len(folder.Keys) == 0
	if fresh {
		header.Survey.FirstStarts = map[string]time.Duration{}
	}
	for _, i := range header.Able(0) {
		name, pass := s.targets[i].Arm.Name, s.targets[i].Pass(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case pass.Err != nil && fresh:
			header.Cells[i].Skip = pass.Err.Error()
			continue
		case pass.Err != nil:
			return fmt.Errorf("arm %s: %w", name, pass.Err)
		case fresh:
			header.Survey.FirstStarts[name] = pass.Waited
			for _, note := range pass.Notes {
				if note = name + ": " + note; !slices.Contains(header.Notes, note) {
					header.Notes = append(header.Notes, note)
				}
			}
		}
		if err := folder.SetServer(i, pass.Server); err != nil {
			return err
		}
		s.takes += pass.Part.Elapsed
	}
	return folder.SaveHeader()
}

func (s *surveyor) block(ctx context.Context, round *drive.Round, condition int) (parts []store.Part, _ error) {
	for _, i := range round.Folder.Header.Able(condition) {
		machine, driverCPU := drive.WatchMachine(), host.ProcessCPU()
		part := s.targets[i].Pass(ctx).Part
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		part.Window, part.DriverCPU = i, host.ProcessCPU()-driverCPU
		if part.Server != nil {
			part.Machine = machine(part.DriverCPU + part.Server.CPU)
		}
		parts = append(parts, part)
	}
	return parts, nil
}
