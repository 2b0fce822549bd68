package analysis

import (
	"cmp"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Limit names what kept an arm from a higher rate.
type Limit string

// The limits. The help of bench capacity explains each.
const (
	LatencyLimit     Limit = "latency"
	BacklogLimit     Limit = "backlog"
	FailuresLimit    Limit = "failures"
	ConcurrencyLimit Limit = "concurrency"
	DriverLimit      Limit = "driver"
	MaxRateLimit     Limit = "max_rate"
)

// overload is the share of the rate by which a server may fall behind. A
// queue that grows for only one window can stay under any latency limit.
const overload = 0.02

// Probe is the judgement on one window of a capacity search.
type Probe struct {
	// Limit is empty if the rate held.
	Limit Limit
	// Retry says that the rate did not hold although most operations were fine, as after one stall of the machine.
	Retry bool

	p99, cpu, memory *float64
	// growth is that of the resident memory over the window.
	growth      *float64
	failure     string
	samples     int
	workSkipped bool
}

// ProbeOf judges one window of a search under one of its conditions.
func ProbeOf(header *store.Header, index int, stored store.Part) Probe {
	condition := header.Plan.Conditions[index]
	condition.Rate = stored.Rate
	p := reduce(stored, 0, condition, plan.Arm{})
	probe := Probe{samples: p.OK, workSkipped: p.skippedWork > 0}
	for _, sample := range stored.Samples {
		probe.failure = cmp.Or(probe.failure, stored.Examples[sample.Outcome])
	}
	if p.Failed > 0 || p.OK == 0 {
		probe.Limit = FailuresLimit
		if p.errors[string(arms.DriverLimits)] > 0 {
			probe.Limit = DriverLimit
		}
		return probe
	}
	probe.growth = used(func(u *measure.Usage) *int64 { return u.RSSGrowth })(p)
	probe.cpu, probe.memory = CPU.Info().read([]*part{p}), Memory.Info().read([]*part{p})

	// A polled result is late by anything up to one interval, whatever the load.
	limit, poll := Micros(header.Search.P99), Micros(condition.Poll)
	probe.p99 = new(*quantile(p.resultLag, 0.99) - poll)
	switch {
	case p.Shed > 0 || *probe.p99 > limit:
		probe.Limit = LatencyLimit
	case lagGrowth(stored.Samples) > overload*0.75*Micros(condition.Duration)+poll:
		probe.Limit = BacklogLimit
	case *quantile(p.sendLag, 0.99) > limit:
		probe.Limit = DriverLimit
	default:
		return probe
	}
	probe.Retry = *quantile(p.resultLag, 0.5)-poll < limit/10
	waited := Filter(stored.Samples, func(s measure.Sample) bool { return s.Wait > 0 })
	switch {
	case p.driverTookCPU(header.Search.Cores):
		probe.Limit = DriverLimit
	case slices.Contains(header.Search.FixedSlots, index) && 2*len(waited) > p.Offered:
		probe.Limit = ConcurrencyLimit
	}
	return probe
}

// lagGrowth is how much later results came in the last quarter of a window
// than in the first. Every sample must have succeeded.
func lagGrowth(samples []measure.Sample) float64 {
	median := func(some []measure.Sample) float64 {
		return *quantile(sortedTimes(some, succeeded, measure.Sample.ResultLag), 0.5)
	}
	quarter := (len(samples) + 3) / 4
	return median(samples[len(samples)-quarter:]) - median(samples[:quarter])
}

// driverTookCPU reports whether the driver used nearly all cores, or a good part of cores that were all busy.
func (p *part) driverTookCPU(cores int) bool {
	driver, server := ratio(p.DriverCPU, p.Elapsed)/float64(cores), 0.0
	if p.Server != nil {
		server = ratio(p.Server.CPU+p.Server.UpstreamCPU, p.Elapsed) / float64(cores)
	}
	return driver+server > 0.8 && driver > 0.25
}
