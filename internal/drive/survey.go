package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/survey"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// NewSurveyHeader is NewHeader for a survey. A server at a URL takes part, without the script's start.
func NewSurveyHeader(protocols arms.Set, s *plan.Survey, config string, command []string) store.Header {
	header := NewHeader(protocols, &s.Plan, command)
	header.Survey = &store.Survey{Config: config, Disabled: s.Disabled}
	header.Plan.MaxTime = 0 // it is no limit for the rounds that are added later
	for i, arm := range s.Arms {
		header.Cells[i].Contract, header.Cells[i].Skip = arms.ByProtocol, s.Problems[arm.Name]
	}
	return header
}

// surveyor takes the servers of a survey through its rounds, one server at a time.
type surveyor struct {
	*Runner
	plan   *plan.Plan
	folder *store.Run
	// targets has nil for an arm that is skipped.
	targets []*survey.Target
	// began is when the rounds began, and roundTime how long the latest pass over all servers took.
	began     time.Time
	roundTime time.Duration
}

// measureSurvey is Measure for a survey.
func (r *Runner) measureSurvey(ctx context.Context, p *plan.Plan, folder *store.Run) error {
	starter, ok := r.Launcher.(server.ColdStarter)
	if !ok {
		return errors.New("a survey runs only on the driver's machine")
	}
	if folder.Complete() {
		return nil
	}
	s := &surveyor{Runner: r, plan: p, folder: folder, targets: make([]*survey.Target, len(p.Arms))}
	for i, arm := range p.Arms {
		if folder.Header.Cells[i].Skip == "" {
			s.targets[i] = &survey.Target{
				Arm: arm, Protocol: r.Protocols.Find(arm.Protocol), Starter: starter, Timeout: p.Timeout,
			}
		}
	}
	if err := s.startFirst(ctx); err != nil {
		return err
	}
	s.began = time.Now()
	for round := 1; round <= folder.Header.Plan.Rounds; round++ {
		if len(folder.Missing(round)) == 0 {
			continue
		}
		if last := s.lastRound(round); last < round {
			folder.Header.SetRounds(func(int) int { return last })
			return folder.SaveHeader()
		}
		if err := s.measureRound(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

// lastRound is the rule for when to stop: it returns the last round that will fit, seen from the start of another.
func (s *surveyor) lastRound(next int) int {
	planned := s.folder.Header.Plan.Rounds
	if s.plan.MaxTime == 0 {
		return planned
	}
	fit := max(int((s.plan.MaxTime-time.Since(s.began))/max(s.roundTime, 1)), 0)
	return min(planned, max(next-1+fit, stats.MinRounds))
}

// startFirst makes one pass over each server that is in no figure, since a first start may download
// a package or fill a cache. A server that fails it is skipped, unless the run already has rounds.
func (s *surveyor) startFirst(ctx context.Context) error {
	header, fresh := &s.folder.Header, len(s.folder.Keys) == 0
	if fresh {
		header.Survey.FirstStarts = map[string]time.Duration{}
	}
	for i, target := range s.targets {
		if target == nil {
			continue
		}
		name, pass := target.Arm.Name, target.Pass(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case pass.Err != nil && fresh:
			header.Cells[i].Skip, s.targets[i] = pass.Err.Error(), nil
		case pass.Err != nil:
			return fmt.Errorf("arm %s: %w", name, pass.Err)
		case !fresh && pass.Server != header.Servers[i]:
			return fmt.Errorf("arm %s: the server was %s and is now %s; one run cannot hold both, so start a new one",
				name, versions(header.Servers[i]), versions(pass.Server))
		case fresh:
			header.Servers[i], header.Survey.FirstStarts[name] = pass.Server, pass.Waited
			for _, note := range pass.Notes {
				if note = name + ": " + note; !slices.Contains(header.Notes, note) {
					header.Notes = append(header.Notes, note)
				}
			}
		}
		if pass.Err == nil {
			s.roundTime += pass.Part.Elapsed
		}
	}
	return s.folder.SaveHeader()
}

func (s *surveyor) measureRound(ctx context.Context, round int) error {
	if rounds := max(s.lastRound(round), round); s.Progress != nil {
		left := time.Duration(rounds-round+1) * s.roundTime
		s.Progress(Step{Round: round, Rounds: rounds, Label: "cold starts", Takes: s.roundTime, Left: left})
	}
	began, block := time.Now(), store.Block{Key: store.Key{Round: round}}
	for i, target := range s.targets {
		if target == nil {
			continue
		}
		cores, driverCPU := readCores(), host.ProcessCPU()
		part := target.Pass(ctx).Part
		if ctx.Err() != nil {
			return ctx.Err()
		}
		part.Window, part.DriverCPU = i, host.ProcessCPU()-driverCPU
		if part.Server != nil {
			part.Machine = readCores().loadSince(cores, part.DriverCPU+part.Server.CPU)
		}
		block.Parts = append(block.Parts, part)
	}
	s.roundTime = time.Since(began)
	return cmp.Or(s.folder.Add(block), ctx.Err())
}
