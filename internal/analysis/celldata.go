package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// cellData is a Cell together with the parts that its figures come from. It
// lives only while its condition is analysed, and is what detectors look at.
type cellData struct {
	Cell
	header    *store.Header
	condition plan.Condition
	arm       plan.Arm
	// parts has the cell's own part of each round. A baseline that ran in
	// several windows of a round has its further parts in references.
	parts, references []*part
	// calls has the data of each of Cell.Calls.
	calls []*cellData
}

// readCondition reads a condition's blocks and returns the cells that have data.
func readCondition(run Source, index int) ([]*cellData, error) {
	header, keys := run.Contents()
	var cells []*cellData
	byArm := map[string]*cellData{}
	for i, arm := range header.Plan.Arms {
		c := &cellData{header: header, condition: header.Plan.Conditions[index], arm: arm}
		c.Place, c.Protocol, c.Control = placeOf(&header.Plan, index, arm.Name), arm.Protocol, arm.Control
		if baseline, paired := header.Plan.BaselineOf(i); paired {
			c.Baseline = &header.Plan.Arms[baseline].Name
		}
		if runtime := arm.Server().Runtime; runtime != "" {
			c.Runtime = &runtime
		}
		cells, byArm[arm.Name] = append(cells, c), c
	}
	for _, planned := range header.Cells {
		if c := byArm[planned.Arm]; c != nil && planned.Condition == index {
			c.Contract = planned.Contract
		}
	}
	for _, key := range Filter(keys, func(key store.Key) bool { return key.Condition == index }) {
		block, err := run.Block(key)
		if err != nil {
			return nil, err
		}
		var parts []*part
		for _, stored := range block.Parts {
			c := byArm[stored.Arm]
			if c == nil {
				return nil, fmt.Errorf("the run is damaged: round %d has the arm %q, which its plan lacks",
					key.Round, stored.Arm)
			}
			p := reduce(stored, key.Round, c.condition, c.arm)
			p.calls = reduceCalls(stored, key.Round, c.condition, c.arm)
			parts = append(parts, p)
			if p.Reference {
				c.references = append(c.references, p)
			} else {
				c.parts = append(c.parts, p)
			}
		}
		for _, p := range parts {
			p.pair(parts, byArm[p.Arm].Baseline)
		}
	}
	cells = Filter(cells, func(c *cellData) bool { return len(c.parts) > 0 })
	for _, c := range cells {
		c.computeFigures()
	}
	for _, c := range cells {
		c.OverheadBarred = c.WorkSkipped > 0 || byArm[c.Family()].WorkSkipped > 0
		c.compareWithBaseline()
		c.judgeNoise()
		c.computeCalls()
	}
	return cells, nil
}

func (c *cellData) computeFigures() {
	c.Rounds, c.Warnings = len(c.parts), []string{}
	c.Setup, c.Server = c.setup(), serverCost(c.parts)
	c.Curve = c.curve(func(p *part) []time.Duration { return p.latency })
	if c.LagCurve = c.Curve; c.Work > 0 {
		c.LagCurve = c.curve(func(p *part) []time.Duration { return p.resultLag })
	}
	c.Latency = c.quantiles(func(p *part) []time.Duration { return p.latency })
	c.Service = c.quantiles(func(p *part) []time.Duration { return p.service })
	c.SendLag = c.quantiles(func(p *part) []time.Duration { return p.sendLag })
	c.FirstEvent = c.quantiles(func(p *part) []time.Duration { return p.firstEvent })
	c.ResultLag = c.quantiles(func(p *part) []time.Duration { return p.resultLag })
	c.Errors, c.Examples = failuresOf(c.parts)
	if revision := serverOf(c.header, c.Arm).Revision; revision != "" {
		c.Revision = &revision
	}
	var counts measure.Counts
	for _, p := range c.parts {
		c.PerRound, counts = append(c.PerRound, c.round(p)), counts.Plus(p.Counts)
		c.add(p.Outcomes)
	}
	c.AchievedRate = ratio(float64(c.OK), total(c.parts, func(p *part) time.Duration { return p.span }).Seconds())
	if c.PerOp = perOp(counts, c.Sent()); c.PerOp != nil {
		c.PerOp.Tokens = tokensPerOp(c.parts)
	}
	c.WorkSkipped = total(c.allParts(), func(p *part) int { return p.skippedWork })
	for _, p := range c.references {
		c.Reference = cmp.Or(c.Reference, &Outcomes{})
		c.Reference.add(p.Outcomes)
	}
}

func (c *cellData) round(p *part) Round {
	own, baseline := p.values(), p.baseline.values()
	round := Round{
		Round: p.round, Outcomes: p.Outcomes, AchievedRate: ratio(float64(p.OK), p.span.Seconds()),
		Own: own, Baseline: baseline, P50: own[P50], P99: own[P99],
		BaselineP50: baseline[P50], BaselineP99: baseline[P99],
		WireBytes: own[Bytes], RoundTrips: own[RoundTrips], CPU: own[CPU], Allocs: own[Allocs],
		DriverCores: ratio(p.DriverCPU, p.Elapsed), ResultLag: quantile(p.resultLag, 0.5), Tokens: own[Tokens],
	}
	if supports(len(p.latency), 0.1) {
		round.P10 = quantile(p.latency, 0.1)
	}
	if c.Baseline == nil {
		round.Baseline = own
	}
	return round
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

func (c *cellData) setup() Setup {
	size := func(p *part) int64 { return p.Setup.Total.SentBytes + p.Setup.Total.ReceivedBytes }
	bySize := slices.Clone(c.parts)
	slices.SortStableFunc(bySize, func(a, b *part) int { return cmp.Compare(size(a), size(b)) })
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
	cost.RSSPerSession = sessionMemory(parts)
	cost.CPUPerOp = Micros(cpu) / float64(sent)
	if sentCounted > 0 {
		cost.AllocsPerOp = new(ratio(allocs, sentCounted))
	}
	cost.AllocBytesPerOp = Known(stats.Median(collect(parts, AllocBytes.Info().read)))
	if len(growths) > 0 {
		cost.RSSGrowth = new(stats.Median(growths))
	}
	return &cost
}
