package analysis

import (
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestFigures(t *testing.T) {
	s := summarise(t,
		analysistest.Make(analysistest.Header(analysistest.Short, analysistest.Long), failing(measure.Shed)))
	light, shedding := s.Cell(0, "light"), s.Cell(0, "heavy")
	wantNear(t, "the low end", *light.Overhead.Low, 300, 12)
	wantNear(t, "the high end", *light.Overhead.High, 300, 12)
	wantNear(t, "CPU", light.Server.CPUPerOp, 200, 0)
	wantNear(t, "round trips for each operation sent", shedding.PerOp.RoundTrips, 150.0/149, 1e-9)
	wantNear(t, "the first event", s.Cell(1, "light").FirstEvent.P50, 600, 110)
	wantNear(t, "the result lag", s.Cell(1, "light").ResultLag.P50, 1100, 300)
	if s.Cell(0, "base").Overhead != nil || light.FirstEvent != nil || shedding.Outcomes != (Outcomes{900, 894, 0, 6}) {
		t.Errorf("got %+v", s.Cells)
	}
}

func TestAchievedRate(t *testing.T) {
	unpaced := func(r *analysistest.Run) { r.Header.Plan.Conditions[0].Rate = 0 }
	for name, c := range map[string]struct {
		condition plan.Condition
		edit      func(*measure.Sample)
		after     func(*analysistest.Run)
		want      float64
	}{
		"a long job's drain": {analysistest.Long, func(*measure.Sample) {}, nil, 20},
		"a stall that passes": {analysistest.Short, func(s *measure.Sample) { s.Done = max(s.Done, time.Second) },
			nil, 100},
		"a server at half pace": {analysistest.Short, func(s *measure.Sample) { s.Done += s.Due }, nil, 50},
		"unpaced, with a drain": {analysistest.Long, func(s *measure.Sample) { s.Done = time.Second }, unpaced, 10},
	} {
		run := analysistest.Make(analysistest.Header(c.condition), samplesOf(3, c.edit))
		if c.after != nil {
			c.after(run)
		}
		wantNear(t, name, summarise(t, run).Cell(0, "heavy").AchievedRate, c.want, c.want/100)
	}
}

func TestAnArmIsPairedInItsOwnWindow(t *testing.T) {
	s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
		reference := b.Parts[0]
		reference.Samples, reference.Reference, reference.Window = slices.Clone(reference.Samples), true, 1
		reference.Samples[0].Outcome = "timeout"
		b.Parts[2].Window, b.Parts[3].Window = 2, 1
		b.Parts = append(b.Parts, reference)
		for _, slowed := range []int{3, 4} {
			samplesOf(slowed, func(s *measure.Sample) { s.Done += 5 * ms })(b)
		}
	}))
	wantNear(t, "beside a reference", s.Cell(0, "heavy").Overhead.P50, 600, 10)
	wantNear(t, "alone in its window", s.Cell(0, "light").Overhead.P50, 300, 10)
	base := s.Cell(0, "base")
	if base.Offered != 900 || base.Clean() || len(base.Warnings) != 1 ||
		fmt.Sprint(s.Verdict()) != "6 of 4500 operations failed" {
		t.Errorf("verdict %v of %+v", s.Verdict(), base)
	}
}

func TestUnmeasuredIsNull(t *testing.T) {
	text, err := json.Marshal(summarise(t, analysistest.Make(analysistest.Header(analysistest.Short),
		samplesOf(3, func(s *measure.Sample) { s.Outcome = measure.Shed }))))
	for _, want := range []string{`"latency_us":null`, `"per_op":null`, `"server":null`, `"errors":{}`, `"skipped":[]`,
		`"warnings":[]`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in the report (%v)", want, err)
		}
	}
}

func TestDerivedViews(t *testing.T) {
	conditions := []plan.Condition{analysistest.Short, analysistest.Short}
	conditions[1].Payload = 1 << 20
	for _, work := range []time.Duration{200 * ms, 1000 * ms} {
		streamed := analysistest.Long
		streamed.Work = work
		polled := streamed
		polled.Mode, polled.Poll = arms.Polling, 100*ms
		conditions = append(conditions, streamed, polled)
	}
	header := analysistest.Header(conditions...)
	header.Plan.Ladder = true
	s := summarise(t, analysistest.Make(header, nil))

	steps := s.Ladders[0].Steps
	wantNear(t, "the sum of the steps", steps[0].Overhead.P50+steps[1].Overhead.P50, s.Cell(0, "heavy").Overhead.P50,
		1e-9)
	wantNear(t, "the second step's bytes", steps[1].WireBytes, 500, 0)
	wantNear(t, "fixed bytes", s.PayloadFits[1].Fixed, 800, 1e-6)
	wantNear(t, "bytes per byte", s.PayloadFits[1].PerByte, 2, 1e-9)
	// The baseline's stream costs 1,600 bytes more than a call, and each poll 300.
	wantNear(t, "the crossover", s.Crossovers[0].Work, 1600.0/300*100_000, 1)
	if s.Crossovers[0].Overtakes != Between || s.Crossovers[2].Overtakes != Always {
		t.Errorf("got %+v", s.Crossovers)
	}
}

func TestEachQuickStartBeginsALadderOfItsOwn(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	for _, name := range []string{"other", "other-x", "other-x-y"} {
		arm := header.Plan.Arms[3]
		if arm.Name = name; name != "other" {
			arm.Tuning = plan.Tuning{Key: name[len(name)-1:]}
		}
		header.Plan.Arms = append(header.Plan.Arms, arm)
		header.Servers = append(header.Servers, store.Server{Arm: name})
	}
	header.Plan.Ladder, header.Plan.Arms[3].Tuning = true, plan.Tuning{Key: "w"}
	for lost, want := range map[string]string{
		"":        "base>light[] light>heavy[w] | base>other[] other>other-x[x] other-x>other-x-y[y] | ",
		"other-x": "base>light[] light>heavy[w] | base>other[] other>other-x-y[xy] | ",
		"other":   "base>light[] light>heavy[w] | base>other-x[] other-x>other-x-y[y] | ",
	} {
		got := ""
		for _, ladder := range summarise(t, analysistest.Make(header, func(block *store.Block) {
			block.Parts = slices.DeleteFunc(block.Parts, func(part store.Part) bool { return part.Arm == lost })
		})).Ladders {
			for _, step := range ladder.Steps {
				got += step.From + ">" + step.Arm + "["
				for _, tuning := range step.Tunings {
					got += tuning.Key
				}
				got += "] "
			}
			got += "| "
		}
		if got != want {
			t.Errorf("without %q:\n got %s\nwant %s", lost, got, want)
		}
	}
}

// BenchmarkOf reports the memory that the process took from the system, the making of the run included.
func BenchmarkOf(b *testing.B) {
	for _, samples := range []int{500_000, 5_000_000} {
		b.Run(fmt.Sprint(samples), func(b *testing.B) {
			condition := analysistest.Short
			condition.Work, condition.Mode = ms, arms.Streaming
			condition.Rate = float64(samples) / 24 / condition.Duration.Seconds()
			run := analysistest.Make(analysistest.Header(condition), nil)
			for b.Loop() {
				summarise(b, run)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
