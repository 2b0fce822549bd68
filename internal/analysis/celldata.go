package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wirecost/internal/plan"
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
	calls  []*cellData
	isCall bool
}

// readCondition reads a condition's blocks and returns the cells that have data.
func readCondition(run Source, index int) ([]*cellData, error) {
	header, keys := run.Contents()
	var cells []*cellData
	byArm := map[string]*cellData{}
	for i, arm := range header.Plan.Arms {
		c := &cellData{header: header, condition: header.Condition(index), arm: arm}
		c.Place, c.Protocol, c.Control = placeOf(header, index, arm.Name), arm.Protocol, arm.Control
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
		c.OneCore = c.parts[0].OneCore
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
	c.Figures = c.figuresOf(c.parts...)
	c.Setup, c.Server = c.setup(), c.serverCost()
	c.Curve = c.curve(latencies)
	if c.LagCurve = c.Curve; c.Work > 0 {
		c.LagCurve = c.curve(resultLags)
	}
	c.Latency = c.quantiles(latencies)
	c.Service = c.quantiles(func(p *part) []time.Duration { return p.service })
	c.SendLag = c.quantiles(func(p *part) []time.Duration { return p.sendLag })
	c.FirstEvent = c.quantiles(firstEvents)
	c.ResultLag = c.quantiles(resultLags)
	c.Errors, c.Examples = failuresOf(c.parts)
	if revision := serverOf(c.header, c.Arm).Revision; revision != "" {
		c.Revision = &revision
	}
	for _, p := range c.parts {
		c.PerRound = append(c.PerRound, c.round(p))
		c.add(p.Outcomes)
	}
	c.AchievedRate = ratio(float64(c.OK), total(c.parts, func(p *part) time.Duration { return p.span }).Seconds())
	c.PerOp = c.perOp()
	c.noteAbsent()
	c.noteRanges()
	c.WorkSkipped = total(c.allParts(), func(p *part) int { return p.skippedWork })
	for _, p := range c.references {
		c.Reference = cmp.Or(c.Reference, &Outcomes{})
		c.Reference.add(p.Outcomes)
	}
}

func (c *cellData) round(p *part) Round {
	own := c.figuresOf(p)
	round := Round{
		Round: p.round, Outcomes: p.Outcomes, AchievedRate: ratio(float64(p.OK), p.span.Seconds()), Own: own,
		P50: own.Figure(P50), P99: own.Figure(P99), WireBytes: own.Figure(Bytes), RoundTrips: own.Figure(RoundTrips),
		CPU: own.Figure(CPU), Allocs: own.Figure(Allocs), ResultLag: own.Figure(ResultLag), Tokens: own.Figure(Tokens),
		DriverCores: ratio(p.DriverCPU, p.Elapsed),
	}
	if supports(len(p.latency), 0.1) {
		round.P10 = own.Figure(P10)
	}
	if p.baseline != nil {
		round.Baseline = c.figuresOf(p.baseline)
		round.BaselineP50, round.BaselineP99 = round.Baseline.Figure(P50), round.Baseline.Figure(P99)
	} else if c.Baseline == nil {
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

func (c *cellData) perOp() *PerOp {
	if c.Sent() == 0 {
		return nil
	}
	all, each := c.counts(), func(total int64) float64 { return ratio(total, int64(c.Sent())) }
	return &PerOp{
		RoundTrips: *c.Figure(RoundTrips), Events: each(all.Events), Callbacks: each(all.Callbacks),
		RequestBodyBytes: each(all.RequestBodyBytes), ResponseBodyBytes: each(all.ResponseBodyBytes),
		SentBytes: each(all.SentBytes), ReceivedBytes: each(all.ReceivedBytes), Dials: each(all.Dials),
		Tokens: c.Figure(Tokens),
	}
}

func (c *cellData) serverCost() *ServerCost {
	if c.Figure(CPU) == nil {
		return nil
	}
	cost := &ServerCost{
		CPUPerOp: *c.Figure(CPU), AllocsPerOp: c.Figure(Allocs), AllocBytesPerOp: c.Figure(AllocBytes),
		RSSGrowth:     medianOf(c.parts, used(func(u *measure.Usage) *int64 { return u.RSSGrowth })),
		RSSPerSession: sessionMemory(c.parts), Throttled: Micros(total(c.parts, serverThrottled)),
	}
	if peak := c.Figure(Memory); peak != nil {
		cost.PeakRSS = new(int64(*peak))
	}
	if !holdsEverySDK(c.arm) {
		cost.FreshRSS = medianOf(c.parts, func(p *part) *float64 { return aboveZero(float64(p.FreshRSS)) })
	}
	return cost
}
