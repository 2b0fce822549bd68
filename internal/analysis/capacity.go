package analysis

import (
	"cmp"
	"errors"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Capacity is what a capacity search found. Its JSON form is the output of bench capacity.
type Capacity struct {
	Format   int           `json:"format"`
	Complete bool          `json:"complete"`
	Plan     string        `json:"plan"`
	Machine  store.Machine `json:"machine"`
	P99Limit float64       `json:"p99_limit_us"`
	// Target and Headroom are zero unless the cells have a Sizing.
	Target   float64        `json:"target,omitempty"`
	Headroom float64        `json:"headroom,omitempty"`
	Cells    []CapacityCell `json:"cells"`
	Skipped  []CapacitySkip `json:"skipped"`
	// Tool is the version of bench, and Versions has those of the runtimes and SDKs.
	Tool     string        `json:"tool"`
	Versions []string      `json:"versions,omitempty"`
	Header   *store.Header `json:"-"`
}

// CapacityCell is one arm's capacity under one condition.
type CapacityCell struct {
	Scenario   string          `json:"scenario"`
	Arm        string          `json:"arm"`
	Mode       arms.Mode       `json:"mode"`
	Connection plan.Connection `json:"connection"`
	Payload    int             `json:"payload"`
	Work       int64           `json:"work_us"`
	Poll       int64           `json:"poll_us"`
	// Concurrency is zero when it follows the rate.
	Concurrency int `json:"concurrency"`

	// Rate is the median of the rounds, Low the lowest and High the highest.
	Rate float64 `json:"rate"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// These four are medians at the rates that held.
	CPUPerOp        *float64 `json:"cpu_us_per_op"`
	PeakRSS         *float64 `json:"peak_rss_bytes"`
	P99             *float64 `json:"p99_us"`
	OpsPerCPUSecond *float64 `json:"ops_per_cpu_second"`
	// Samples is the fewest in a window that held. Under 100, P99 is little else than the slowest of them.
	Samples int `json:"samples"`
	// WorkSkipped says that results came sooner than their jobs could end.
	WorkSkipped bool `json:"work_skipped"`
	// NoisyMachine says what shows that the machine was busy with other work, if it was.
	NoisyMachine string `json:"noisy_machine,omitempty"`
	// Limit is the one met in most rounds.
	Limit  Limit           `json:"limit"`
	Rounds []CapacityRound `json:"rounds"`
	// Sizing is nil without a target, and if no rate held.
	Sizing *Sizing `json:"sizing,omitempty"`
}

// CapacityRound is one search.
type CapacityRound struct {
	Round           int      `json:"round"`
	Rate            float64  `json:"rate"`
	P99             *float64 `json:"p99_us"`
	OpsPerCPUSecond *float64 `json:"ops_per_cpu_second"`
	CPUPerOp        *float64 `json:"cpu_us_per_op"`
	PeakRSS         *float64 `json:"peak_rss_bytes"`
	Limit           Limit    `json:"limit"`
	// Failure is a sample from the lowest rate that did not hold, if anything failed there.
	Failure string `json:"failure,omitempty"`
	// Samples counts the results at the rate that held.
	Samples int `json:"samples"`

	workSkipped bool
	loads       machineLoads
	// replica is the window at replicaRate, if there is a target.
	replica     Probe
	replicaRate float64
}

// CapacitySkip is a cell that its arm cannot do.
type CapacitySkip struct {
	Scenario string    `json:"scenario"`
	Arm      string    `json:"arm"`
	Mode     arms.Mode `json:"mode"`
	Reason   string    `json:"reason"`
}

// CapacityOf reads a run that bench capacity stored.
func CapacityOf(run Source) (*Capacity, error) {
	header, keys := run.Contents()
	searches := map[Place][]CapacityRound{}
	for _, key := range keys {
		block, err := run.Block(key)
		if err != nil {
			return nil, err
		}
		for _, parts := range GroupBy(block.Parts, func(p store.Part) string { return p.Arm }) {
			cell := Place{Condition: key.Condition, Arm: parts[0].Arm}
			searches[cell] = append(searches[cell], replaySearch(header, key, parts))
		}
	}
	c := &Capacity{
		Format: 1, Complete: true, Plan: header.Plan.Name, Machine: header.Machine, Versions: Versions(header),
		P99Limit: Micros(header.Search.P99), Cells: []CapacityCell{}, Skipped: []CapacitySkip{},
		Tool: header.Tool, Header: header,
	}
	for _, planned := range header.Cells {
		condition := header.Plan.Conditions[planned.Condition]
		rounds := searches[Place{Condition: planned.Condition, Arm: planned.Arm}]
		if planned.Skip != "" {
			c.Skipped = append(c.Skipped, CapacitySkip{condition.Scenario, planned.Arm, condition.Mode, planned.Skip})
			continue
		}
		c.Complete = c.Complete && len(rounds) == header.Rounds()
		if !slices.Contains(header.Search.FixedSlots, planned.Condition) {
			condition.Concurrency = 0
		}
		if len(rounds) > 0 {
			cell := capacityCell(planned.Arm, condition, rounds)
			if c.Target = header.Search.Target; c.Target > 0 {
				c.Headroom, cell.Sizing = Headroom, cell.size(c.Target)
			}
			c.Cells = append(c.Cells, cell)
		}
	}
	return c, nil
}

// replaySearch goes through one arm's windows in the order in which they were
// tried. A search closes in from both sides, so the last rate that held is the
// highest, and the last that did not is the lowest.
func replaySearch(header *store.Header, key store.Key, parts []store.Part) CapacityRound {
	found := CapacityRound{Round: key.Round, Limit: MaxRateLimit}
	for i, stored := range parts {
		found.loads = append(found.loads, stored.Machine)
		retried := i+1 < len(parts) && parts[i+1].Rate == stored.Rate && !parts[i+1].Replica
		switch probe := ProbeOf(header, key.Condition, stored); {
		case stored.Replica:
			found.replica, found.replicaRate = probe, stored.Rate
		case retried:
		case probe.Limit == "":
			found.Rate, found.P99, found.CPUPerOp, found.PeakRSS = stored.Rate, probe.p99, probe.cpu, probe.memory
			found.Samples, found.workSkipped = probe.samples, probe.workSkipped
		default:
			found.Limit, found.Failure = probe.Limit, probe.failure
		}
	}
	if found.CPUPerOp != nil {
		found.OpsPerCPUSecond = Known(1e6 / *found.CPUPerOp)
	}
	return found
}

func capacityCell(arm string, c plan.Condition, rounds []CapacityRound) CapacityCell {
	rates := collect(rounds, func(r CapacityRound) *float64 { return &r.Rate })
	cell := CapacityCell{
		Scenario: c.Scenario, Arm: arm, Mode: c.Mode, Connection: c.Connection, Payload: c.Payload,
		Work: c.Work.Microseconds(), Poll: c.Poll.Microseconds(), Concurrency: c.Concurrency,
		Rate: stats.Median(rates), Low: slices.Min(rates), High: slices.Max(rates), Rounds: rounds,
		P99:             medianOf(rounds, func(r CapacityRound) *float64 { return r.P99 }),
		OpsPerCPUSecond: medianOf(rounds, func(r CapacityRound) *float64 { return r.OpsPerCPUSecond }),
		CPUPerOp:        medianOf(rounds, func(r CapacityRound) *float64 { return r.CPUPerOp }),
		PeakRSS:         medianOf(rounds, func(r CapacityRound) *float64 { return r.PeakRSS }),
	}
	met := map[Limit]int{}
	var loads machineLoads
	for _, round := range rounds {
		loads = append(loads, round.loads...)
		cell.WorkSkipped = cell.WorkSkipped || round.workSkipped
		if round.Samples > 0 {
			cell.Samples = min(cmp.Or(cell.Samples, round.Samples), round.Samples)
		}
		if met[round.Limit]++; met[round.Limit] > met[cell.Limit] {
			cell.Limit = round.Limit
		}
	}
	cell.NoisyMachine = loads.evidence()
	return cell
}

// TooFewSamples reports whether a rate held in windows too short for a p99.
func (c CapacityCell) TooFewSamples() bool { return c.P99 != nil && !supports(c.Samples, 0.99) }

// AtLeast reports whether something other than the server ended the search, so that its capacity may be higher.
func (c CapacityCell) AtLeast() bool {
	return c.Limit == DriverLimit || c.Limit == MaxRateLimit || c.Limit == ConcurrencyLimit
}

// Verdict is an error if some arm held no rate at all.
func (c *Capacity) Verdict() error {
	if slices.ContainsFunc(c.Cells, func(cell CapacityCell) bool { return cell.Rate == 0 }) {
		return errors.New("an arm held not even the lowest rate")
	}
	return nil
}
