package compare

import (
	"fmt"
	"slices"
	"strings"

	"wirecost/internal/analysis/units"
)

// Metric is one cost of an operation. Less is always better.
type Metric string

// The metrics.
const (
	P50        Metric = "p50"
	P99        Metric = "p99"
	Bytes      Metric = "bytes"
	RoundTrips Metric = "round_trips"
	CPU        Metric = "cpu"
	Allocs     Metric = "allocs"
	Failures   Metric = "failures"
)

// Metrics lists them in the order in which they are shown.
var Metrics = Gate{P50, P99, Bytes, RoundTrips, CPU, Allocs, Failures}

// DefaultGate holds the metrics that a short run measures well.
var DefaultGate = Gate{P50, Bytes, RoundTrips, Failures}

// Gate is the metrics that decide.
type Gate []Metric

func (g Gate) String() string {
	names := make([]string, len(g))
	for i, metric := range g {
		names[i] = string(metric)
	}
	return strings.Join(names, ",")
}

// Add reads names such as "p50,cpu" into the gate.
func (g *Gate) Add(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		metric := Metric(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name))))
		if !slices.Contains(Metrics, metric) {
			return fmt.Errorf("%q is not a metric; choose from %s", name, Metrics)
		}
		if !slices.Contains(*g, metric) {
			*g = append(*g, metric)
		}
	}
	return nil
}

// Label names the metric in a sentence.
func (m Metric) Label() string {
	return strings.NewReplacer("_", " ", "cpu", "CPU", "allocs", "allocations").Replace(string(m))
}

// Format writes a value of the metric with its unit.
func (m Metric) Format(value *float64) string {
	switch {
	case value == nil:
		return units.Missing
	case m == P50 || m == P99 || m == CPU:
		return units.Micros(*value)
	case m == Bytes:
		return units.Bytes(*value)
	case m == Failures:
		return units.Count(100**value) + "%"
	}
	return units.Count(*value)
}

// relative reports whether two runs are compared in proportion to their
// baselines, because the metric depends on the machine or the toolchain.
func (m Metric) relative() bool { return m != Bytes && m != RoundTrips && m != Failures }
