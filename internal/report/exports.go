package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/store/measure"
)

// writeBenchstat writes a line for each cell and round, so that benchstat's unit is ours.
func writeBenchstat(w io.Writer, s *analysis.Summary) error {
	out := bufio.NewWriter(w)
	for _, config := range [][2]string{{"goos", s.Machine.OS}, {"goarch", s.Machine.Arch}, {"cpu", s.Machine.CPU}} {
		fmt.Fprintf(out, "%s: %s\n", config[0], strings.Join(strings.Fields(page.Printable(config[1])), " "))
	}
	for _, cell := range rowsOf(s) {
		arm := url.QueryEscape(cell.Arm)
		if cell.call != "" {
			arm += "/call=" + url.QueryEscape(cell.call)
		}
		// benchstat reads a final "-2" as the number of processors, so the name ends in a number of ours.
		title := fmt.Sprintf("BenchmarkWirecost/condition=%s/arm=%s-%d",
			url.QueryEscape(cell.Label), arm, max(s.Machine.Cores, 1))
		for _, round := range cell.PerRound {
			fmt.Fprintf(out, "%s %d", title, round.Offered)
			for _, metric := range analysis.Metrics() {
				info, value, scale := metric.Info(), round.Own.Figure(metric), 1.0
				if info.Unit.Symbol == units.Time.Symbol {
					scale = 1e3
				}
				if info.Benchstat != "" && value != nil && cell.PerRound.Support(metric) {
					fmt.Fprintf(out, " %.2f %s", *value*scale, info.Benchstat)
				}
			}
			fmt.Fprintf(out, " %d failed %d shed\n", round.Failed, round.Shed)
		}
	}
	return out.Flush()
}

// writeVegeta writes every operation of every cell as one of vegeta's JSON
// results. Its plot wants each attack numbered without gaps and in the order of
// time, and its report judges by status code alone. Each call of a mix or step of a
// script is an attack of its own, in place of the whole operation.
func writeVegeta(w io.Writer, run analysis.Source) error {
	header, keys := run.Contents()
	out := bufio.NewWriter(w)
	encode := vegeta.NewJSONEncoder(out)
	next := map[string]uint64{}
	// The counts are those of so many operations.
	write := func(attack string, started time.Time, samples []measure.Sample, counts measure.Counts, of int) error {
		mean := func(bytes int64) uint64 { return uint64(math.Round(float64(bytes) / float64(max(of, 1)))) }
		slices.SortStableFunc(samples, func(a, b measure.Sample) int { return cmp.Compare(a.Due, b.Due) })
		for _, sample := range samples {
			result := vegeta.Result{
				Attack: attack, Seq: next[attack], Timestamp: started.Add(sample.Due), Latency: sample.Wait,
			}
			if sample.Outcome != measure.Shed {
				result.Latency = sample.Latency()
				result.BytesOut, result.BytesIn = mean(counts.RequestBodyBytes), mean(counts.ResponseBodyBytes)
			}
			result.Code, result.Error = statusOf(sample.Outcome)
			if err := encode(&result); err != nil {
				return err
			}
			next[attack]++
		}
		return nil
	}
	for _, key := range keys {
		block, err := run.Block(key)
		if err != nil {
			return err
		}
		for _, part := range block.Parts {
			if part.Reference {
				continue
			}
			attack := url.QueryEscape(header.Plan.Label(key.Condition)) + "/" + url.QueryEscape(part.Arm)
			whole := analysis.Filter(part.Samples, func(s measure.Sample) bool { return s.Detail == nil })
			sent := analysis.Filter(whole, func(s measure.Sample) bool { return s.Outcome != measure.Shed })
			if err := write(attack, part.Started, whole, part.Counts, len(sent)); err != nil {
				return err
			}
			for _, call := range part.Calls {
				name, samples := attack+"/"+url.QueryEscape(call.Name), samplesOf(part.Samples, call.Name)
				if err := write(name, part.Started, samples, call.Counts, call.Counted); err != nil {
					return err
				}
			}
		}
	}
	return out.Flush()
}

// samplesOf returns the operations or steps that made one call.
func samplesOf(operations []measure.Sample, call string) (samples []measure.Sample) {
	for _, operation := range operations {
		for _, sample := range append(slices.Clip(operation.Steps()), operation) {
			if sample.Call() == call {
				samples = append(samples, sample)
			}
		}
	}
	return samples
}

// statusOf gives no failure a code that vegeta would count as a success.
func statusOf(outcome string) (code uint16, failure string) {
	if outcome == measure.OK {
		return 200, ""
	}
	if status, err := strconv.ParseUint(strings.TrimPrefix(outcome, "http_"), 10, 16); err == nil && status >= 400 {
		code = uint16(status)
	}
	return code, page.Printable(outcome)
}

// benchmark is an entry of github-action-benchmark's customSmallerIsBetter.
type benchmark struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit"`
	Value float64 `json:"value"`
	Extra string  `json:"extra,omitempty"`
}

// gitHubCounts are the metrics that hold from one of GitHub's machines to the next.
var gitHubCounts = []struct {
	metric            analysis.Metric
	name, unit, extra string
}{
	{analysis.Bytes, "wire bytes", "B/op", ""}, {analysis.RoundTrips, "round trips", "trips/op", ""},
	{analysis.Tokens, "tokens", "tokens/op", "an estimate"}, {analysis.Allocs, "allocations", "allocs/op", ""},
}

// writeGitHub gives a cell with failures no other figure, since a server that
// fails quickly would read as an improvement.
func writeGitHub(w io.Writer, s *analysis.Summary) error {
	benchmarks := []benchmark{}
	for _, cell := range rowsOf(s) {
		add := func(figure, unit string, value float64, extra string) {
			if cell.call != "" {
				figure = cell.call + " / " + figure
			}
			benchmarks = append(benchmarks,
				benchmark{page.Printable(cell.Label + " / " + cell.Arm + " / " + figure), unit, value, extra})
		}
		add("failed or shed", "operations", float64(cell.Failed+cell.Shed), "")
		if !cell.Quotable() {
			continue
		}
		overhead := ""
		if cell.Overhead != nil {
			overhead = "overhead " + difference(*cell.Overhead)
		}
		add("p50", "µs", cell.Latency.P50, overhead)
		if cell.Latency.P10 != nil {
			add("p10", "µs", *cell.Latency.P10,
				units.Optional(trustedFloor(cell.Cell), func(o analysis.Overhead) string {
					return "floor " + difference(o)
				}))
		}
		if cell.Ratio != nil {
			add("ratio", "× "+page.Printable(*cell.Baseline), cell.Ratio.P50, proportion(*cell.Ratio))
		}
		for _, entry := range gitHubCounts {
			if value := cell.Figure(entry.metric); value != nil {
				add(entry.name, entry.unit, *value, entry.extra)
			}
		}
	}
	return page.JSON(w, benchmarks)
}
