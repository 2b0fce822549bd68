package capacity

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// Limit names what kept an arm from a higher rate.
type Limit string

// The limits.
const (
	Latency     Limit = "latency"
	Backlog     Limit = "backlog"
	Failures    Limit = "failures"
	Concurrency Limit = "concurrency"
	Driver      Limit = "driver"
	MaxRate     Limit = "max_rate"
)

// overload is the share of the rate by which a server may fall behind. A
// queue that grows for only one window can stay under any latency limit.
const overload = 0.02

// probe is one window at one rate.
type probe struct {
	// limit is empty if the rate held.
	limit Limit
	// hiccup says that most operations were fine, as after one stall of the machine.
	hiccup       bool
	p99          time.Duration
	opsPerCPU    *float64
	firstFailure string
}

func judge(part store.Part, condition plan.Condition, ownSlots bool, p99Limit time.Duration) probe {
	var lags, sendLags []time.Duration
	var result probe
	outcomes, waited := map[string]int{}, 0
	for _, sample := range part.Samples {
		outcomes[sample.Outcome]++
		if sample.Wait > 0 {
			waited++
		}
		if sample.Outcome == measure.OK {
			lags, sendLags = append(lags, sample.ResultLag()-condition.Poll), append(sendLags, sample.SendLag())
		} else if result.firstFailure == "" {
			result.firstFailure = part.Examples[sample.Outcome]
		}
	}
	if failed := len(part.Samples) - len(lags) - outcomes[measure.Shed]; failed > 0 || len(lags) == 0 {
		result.limit = Failures
		if outcomes[string(arms.DriverLimits)] > 0 {
			result.limit = Driver
		}
		return result
	}

	quarter := (len(lags) + 3) / 4
	growth := stats.Median(lags[len(lags)-quarter:]) - stats.Median(lags[:quarter])
	slices.Sort(lags)
	slices.Sort(sendLags)
	result.p99 = time.Duration(stats.Quantile(lags, 0.99))
	result.hiccup = stats.Quantile(lags, 0.5) < float64(p99Limit)/10
	if part.Server != nil && part.Server.CPU > 0 {
		result.opsPerCPU = new(float64(len(lags)) / part.Server.CPU.Seconds())
	}
	switch {
	case outcomes[measure.Shed] > 0 || result.p99 > p99Limit:
		result.limit = Latency
	// A polled result is late by anything up to one interval, whatever the load.
	case growth > overload*0.75*float64(condition.Duration)+float64(condition.Poll):
		result.limit = Backlog
	case stats.Quantile(sendLags, 0.99) > float64(p99Limit):
		result.limit = Driver
	default:
		return result
	}
	result.limit = cmp.Or(blame(part, ownSlots && 2*waited > len(part.Samples)), result.limit)
	return result
}

// blame looks for a cause of slowness outside the server.
func blame(part store.Part, outOfSlots bool) Limit {
	available := float64(part.Elapsed) * float64(runtime.GOMAXPROCS(0))
	driver, server := float64(part.DriverCPU)/available, 0.0
	if part.Server != nil {
		server = float64(part.Server.CPU) / available
	}
	switch {
	// On shared cores, the driver is to blame once it takes a good part of them.
	case driver > 0.8 || (driver+server > 0.8 && driver > 0.25):
		return Driver
	case outOfSlots:
		return Concurrency
	}
	return ""
}
