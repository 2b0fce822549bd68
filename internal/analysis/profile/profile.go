// Package profile turns sampled stacks into the cost of each function and each
// layer for one operation, and says which costs differ between two arms.
//
// A function's cost is its own: the samples in which it was running, without
// those of the functions that it called. Each condition of a plan weighs the same.
//
// A difference is a change only past a margin of two parts. The first allows for
// sampling: a count of n samples is uncertain by its square root, and the limit
// grows with the number of rows, since some of many rows are always far out. The
// second allows for the machine and for luck in one process: the interval over
// the rounds, each on fresh servers, is added to it in quadrature.
package profile

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	pprof "github.com/google/pprof/profile"
	"gonum.org/v1/gonum/stat/distuv"

	"wirecost/internal/stats"
)

const (
	// falseAlarms is the chance that sampling alone marks any row of a table as changed.
	falseAlarms = 0.01
	// roundConfidence is that of one row's interval over the rounds.
	roundConfidence = 0.99
)

// Window is a profile over some operations. The values of each sample are a count and an amount,
// which is negative where a heap has shrunk.
type Window struct {
	Profile    *pprof.Profile
	Operations int
}

// Rounds holds one arm's windows: for each round, one for each condition.
type Rounds [][]Window

// Table holds one kind of cost. Rows are in the order of their change, the largest rise first.
type Table struct {
	Total             Row
	Layers, Functions []Row
}

// Row is the cost of something for one operation. With one arm, all that says Before is zero.
type Row struct {
	Name string
	// Layer and Caller are those of most of a function's cost. Caller is the nearest function of the SDK, and
	// OwnCaller the nearest of a user's server.
	Layer             Layer
	Caller, OwnCaller string

	Before, After               float64
	BeforeSamples, AfterSamples int64
	// Margin is how far Change may be off. It is infinite with too few rounds.
	Margin float64
	// SamplingMargin is the part of Margin that sampling alone explains.
	SamplingMargin float64
}

// Change is the rise from the first arm to the second.
func (r Row) Change() float64 { return r.After - r.Before }

// Changed reports whether the change is more than noise.
func (r Row) Changed() bool { return math.Abs(r.Change()) > r.Margin }

// Compare sets two arms with the same rounds side by side. Before is nil for a single arm.
func Compare(before, after Rounds) Table {
	total, layers, functions := costs{}, costs{}, costs{}
	for side, rounds := range []Rounds{before, after} {
		for round, windows := range rounds {
			for _, window := range windows {
				for _, sample := range window.Profile.Sample {
					stack := stackOf(sample)
					if len(stack) == 0 || sample.Value[0] <= 0 {
						continue
					}
					s := share{
						side: side, round: round, rounds: len(rounds), samples: sample.Value[0],
						amount: float64(sample.Value[1]) / float64(window.Operations*len(windows)),
						layer:  layerOf(stack), caller: callerIn(stack, inSDK), ownCaller: usersCaller(stack),
					}
					total.add("total", s)
					layers.add(string(s.layer), s)
					functions.add(stack[0].name, s)
				}
			}
		}
	}
	table := Table{Total: Row{Name: "total"}, Layers: layers.rows(), Functions: functions.rows()}
	if rows := total.rows(); len(rows) > 0 {
		table.Total = rows[0]
	}
	return table
}

// typeArguments differ between two builds of one generic function.
var typeArguments = regexp.MustCompile(`\[go\.shape.*\]`)

// function is one frame of a stack. Only Go tells its file.
type function struct{ name, file string }

// stackOf returns the running function and its callers.
func stackOf(sample *pprof.Sample) (stack []function) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			name := typeArguments.ReplaceAllString(line.Function.Name, "[...]")
			stack = append(stack, function{name, line.Function.Filename})
		}
	}
	return stack
}

// share is what the samples of one stack add to one operation of a round.
type share struct {
	side, round, rounds int
	samples             int64
	amount              float64
	layer               Layer
	caller, ownCaller   string
}

// cost gathers one row. Its arrays have one entry for each arm.
type cost struct {
	mean    [2]float64
	samples [2]int64
	// differences holds each round's change, and variance is that of their mean from sampling alone.
	differences           []float64
	variance              float64
	byLayer               map[Layer]float64
	byCaller, byOwnCaller map[string]float64
}

type costs map[string]*cost

func (all costs) add(name string, s share) {
	if all[name] == nil {
		all[name] = &cost{
			differences: make([]float64, s.rounds), byLayer: map[Layer]float64{}, byCaller: map[string]float64{},
			byOwnCaller: map[string]float64{},
		}
	}
	c, inMean := all[name], s.amount/float64(s.rounds)
	c.mean[s.side] += inMean
	c.samples[s.side] += s.samples
	c.differences[s.round] += s.amount * float64(2*s.side-1)
	c.variance += inMean * inMean / float64(s.samples)
	c.byLayer[s.layer] += s.amount
	c.byCaller[s.caller] += s.amount
	c.byOwnCaller[s.ownCaller] += s.amount
}

func (all costs) rows() []Row {
	deviations := distuv.UnitNormal.Quantile(1 - falseAlarms/2/float64(max(len(all), 1)))
	rows := make([]Row, 0, len(all))
	for name, c := range all {
		overRounds := stats.Estimate(c.differences, roundConfidence)
		// The interval is about a trimmed mean, and the margin about the plain one.
		offset := math.Abs(overRounds.Value - (c.mean[1] - c.mean[0]))
		sampling := deviations * math.Sqrt(c.variance)
		rows = append(rows, Row{
			Name: name, Layer: heaviest(c.byLayer), Caller: heaviest(c.byCaller), OwnCaller: heaviest(c.byOwnCaller),
			Before: c.mean[0], After: c.mean[1], BeforeSamples: c.samples[0], AfterSamples: c.samples[1],
			Margin: math.Hypot(sampling, overRounds.HalfWidth()+offset), SamplingMargin: sampling,
		})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Change(), a.Change()), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func heaviest[K cmp.Ordered](amounts map[K]float64) K {
	return slices.MaxFunc(slices.Sorted(maps.Keys(amounts)), func(a, b K) int {
		return cmp.Compare(amounts[a], amounts[b])
	})
}
