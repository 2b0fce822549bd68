package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// tally gathers the parts of one cell.
type tally struct {
	header    *store.Header
	condition plan.Condition
	arm       plan.Arm
	place     Place
	contract  arms.Contract
	// rounds has the cell's own part of each round, references the baseline's further ones.
	rounds, references []*part
}

// tallyCondition reads a condition's blocks and returns the cells that have data.
func tallyCondition(run *store.Run, index int) ([]*tally, []Skipped, error) {
	header := &run.Header
	condition := header.Plan.Conditions[index]
	place := Place{
		Scenario: condition.Scenario, Mode: condition.Mode, Rate: condition.Rate, Concurrency: condition.Concurrency,
		Connection: condition.Connection, Payload: condition.Payload, Work: Micros(condition.Work),
		Jitter: Micros(condition.Jitter), Steps: condition.Steps, Poll: Micros(condition.Poll),
		Condition: index, Label: header.Plan.Label(index),
	}
	var tallies []*tally
	byArm := map[string]*tally{}
	for _, arm := range header.Plan.Arms {
		place.Arm = arm.Name
		byArm[arm.Name] = &tally{header: header, condition: condition, arm: arm, place: place}
		tallies = append(tallies, byArm[arm.Name])
	}
	var skipped []Skipped
	for _, cell := range header.Cells {
		if t := byArm[cell.Arm]; t != nil && cell.Condition == index {
			t.contract = cell.Contract
			if cell.Skip != "" {
				skipped = append(skipped, Skipped{t.place, cell.Skip})
			}
		}
	}
	for _, key := range run.Keys {
		if key.Condition != index {
			continue
		}
		block, err := run.Block(key)
		if err != nil {
			return nil, nil, err
		}
		var parts []*part
		for _, stored := range block.Parts {
			t := byArm[stored.Arm]
			if t == nil {
				return nil, nil, fmt.Errorf("the run in %s is damaged: round %d has the arm %q, which run.json lacks", run.Dir, key.Round, stored.Arm)
			}
			p := reduce(stored, key.Round, condition, t.arm)
			parts = append(parts, p)
			if p.Reference {
				t.references = append(t.references, p)
			} else {
				t.rounds = append(t.rounds, p)
			}
		}
		pair(parts, header.Plan.Arms[0].Name)
	}
	return slices.DeleteFunc(tallies, func(t *tally) bool { return len(t.rounds) == 0 }), skipped, nil
}

// pair relates the parts of one block to those that shared their window.
func pair(parts []*part, baseline string) {
	for _, p := range parts {
		p.windowCPU = p.DriverCPU
		for _, other := range parts {
			beside := other.Window == p.Window
			if beside && other.Server != nil {
				p.windowCPU += other.Server.CPU
			}
			if p.Arm != baseline && other.Arm == baseline && (beside || p.baseline == nil && !other.Reference) {
				p.baseline = other
			}
		}
	}
}

func (t *tally) cell() Cell {
	cell := Cell{
		Place: t.place, Contract: t.contract, Protocol: t.arm.Protocol, Control: t.arm.Control, Rounds: len(t.rounds),
		Warnings: []string{}, Setup: t.setup(), Server: serverCost(t.rounds), Curve: t.curve(),
		Latency:    t.quantiles(func(p *part) []time.Duration { return p.latency }),
		Service:    t.quantiles(func(p *part) []time.Duration { return p.service }),
		SendLag:    t.quantiles(func(p *part) []time.Duration { return p.sendLag }),
		FirstEvent: t.quantiles(func(p *part) []time.Duration { return p.firstEvent }),
		ResultLag:  t.quantiles(func(p *part) []time.Duration { return p.resultLag }),
	}
	cell.Errors, cell.Examples = failuresOf(t.rounds)
	if revision := serverOf(t.header, t.arm.Name).Revision; revision != "" {
		cell.Revision = &revision
	}
	var (
		counts      measure.Counts
		span        time.Duration
		differences []float64
	)
	for _, p := range t.rounds {
		round := p.figures()
		cell.PerRound = append(cell.PerRound, round)
		cell.add(p.Outcomes)
		counts, span = counts.Plus(p.Counts), span+p.span
		if round.P50 != nil && round.BaselineP50 != nil {
			differences = append(differences, *round.P50-*round.BaselineP50)
		}
	}
	cell.AchievedRate = ratio(float64(cell.OK), span.Seconds())
	cell.Overhead, cell.PerOp = overheadOf(differences), perOp(counts, cell.Sent())
	for _, p := range t.references {
		cell.Reference = cmp.Or(cell.Reference, &Outcomes{})
		cell.Reference.add(p.Outcomes)
	}
	return cell
}

func serverOf(header *store.Header, arm string) store.Server {
	if i := slices.IndexFunc(header.Servers, func(s store.Server) bool { return s.Arm == arm }); i >= 0 {
		return header.Servers[i]
	}
	return store.Server{}
}

func failuresOf(parts []*part) (counts map[string]int, examples map[string]string) {
	counts, examples = map[string]int{}, map[string]string{}
	for _, p := range parts {
		for kind, count := range p.errors {
			counts[kind] += count
			examples[kind] = cmp.Or(examples[kind], p.Examples[kind])
		}
	}
	return counts, examples
}

func (t *tally) quantiles(clock func(*part) []time.Duration) *Quantiles {
	var rounds [][]time.Duration
	var medians []float64
	for _, p := range t.rounds {
		if times := clock(p); len(times) > 0 {
			rounds, medians = append(rounds, times), append(medians, stats.Quantile(times, 0.5))
		}
	}
	if len(rounds) == 0 {
		return nil
	}
	pooled := func(q float64) float64 { return Micros(stats.Pooled(rounds, q)) }
	return &Quantiles{P50: Micros(stats.Median(medians)), P90: pooled(0.9), P99: pooled(0.99), Max: pooled(1)}
}

// curve goes as far into the tail as there are samples to show it.
func (t *tally) curve() []Percentile {
	var rounds [][]time.Duration
	count := 0
	for _, p := range t.rounds {
		rounds, count = append(rounds, p.latency), count+p.OK
	}
	curve := []Percentile{}
	for _, percent := range []float64{0, 10, 25, 50, 65, 75, 85, 90, 95, 97.5, 99, 99.5, 99.75, 99.9, 99.99, 99.999} {
		if float64(count)*(100-percent) > 99.9 {
			curve = append(curve, Percentile{percent, Micros(stats.Pooled(rounds, percent/100))})
		}
	}
	return curve
}

func (t *tally) setup() Setup {
	size := func(p *part) int64 { return p.Setup.Total.SentBytes + p.Setup.Total.ReceivedBytes }
	bySize := slices.SortedStableFunc(slices.Values(t.rounds), func(a, b *part) int { return cmp.Compare(size(a), size(b)) })
	median := bySize[len(bySize)/2].Setup
	return Setup{median.Total, append([]measure.SetupStep{}, median.Steps...)}
}

func perOp(c measure.Counts, sent int) *PerOp {
	if sent == 0 {
		return nil
	}
	each := func(total int64) float64 { return float64(total) / float64(sent) }
	return &PerOp{
		RoundTrips: each(c.RoundTrips), Events: each(c.Events), Callbacks: each(c.Callbacks), Dials: each(c.Dials),
		RequestBodyBytes: each(c.RequestBodyBytes), ResponseBodyBytes: each(c.ResponseBodyBytes),
		SentBytes: each(c.SentBytes), ReceivedBytes: each(c.ReceivedBytes),
	}
}

// serverCost divides each figure by the operations of the rounds that have it.
func serverCost(parts []*part) *ServerCost {
	var (
		cost                      ServerCost
		cpu                       time.Duration
		sent, allocs, sentCounted int64
		growths                   []int64
	)
	for _, p := range parts {
		usage := p.Server
		if usage == nil || p.Sent() == 0 {
			continue
		}
		cpu, sent = cpu+usage.CPU, sent+int64(p.Sent())
		cost.Throttled += Micros(usage.Throttled)
		if usage.Allocs != nil {
			allocs, sentCounted = allocs+*usage.Allocs, sentCounted+int64(p.Sent())
		}
		if usage.PeakRSS != nil && (cost.PeakRSS == nil || *usage.PeakRSS > *cost.PeakRSS) {
			cost.PeakRSS = usage.PeakRSS
		}
		if usage.RSSGrowth != nil {
			growths = append(growths, *usage.RSSGrowth)
		}
	}
	if sent == 0 {
		return nil
	}
	cost.CPUPerOp = Micros(cpu) / float64(sent)
	if sentCounted > 0 {
		cost.AllocsPerOp = new(ratio(allocs, sentCounted))
	}
	if len(growths) > 0 {
		cost.RSSGrowth = new(stats.Median(growths))
	}
	return &cost
}
