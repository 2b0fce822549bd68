package analysis

import (
	"math"
	"math/rand/v2"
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

func wantHeld(t *testing.T, what string, b Bounds, truth, widest float64) {
	t.Helper()
	if b.Low == nil || *b.Low > truth || *b.High < truth || *b.High-*b.Low > 2*widest {
		t.Errorf("%s is %v to %v, want %v ± %v at most", what, *b.Low, *b.High, truth, widest)
	}
}

func TestTheFloorStaysWhereTheMedianMoves(t *testing.T) {
	s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Short),
		samplesOf(3, func(s *measure.Sample) { s.Done += time.Duration(s.Seq%3) * ms })))
	heavy := s.Cell(0, "heavy")
	wantNear(t, "the overhead", heavy.Overhead.P50, 1600, 20)
	wantNear(t, "the floor", heavy.Floor.P10, 600, 20)
	wantHeld(t, "light's floor", s.Cell(0, "light").Floor.Bounds, 300, 10)
}

func TestPercentilesAndRatio(t *testing.T) {
	// The baseline takes 1 to 150 ms in each round, times the round's number, and heavy three times that.
	s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
		for arm, factor := range map[int]int{0: 1, 3: 3} {
			samplesOf(arm, func(s *measure.Sample) { s.Done = s.Sent + time.Duration((s.Seq+1)*b.Round*factor)*ms })(b)
		}
	}))
	base, heavy := s.Cell(0, "base"), s.Cell(0, "heavy")
	wantNear(t, "p10, the median of the rounds'", *base.Latency.P10, 15_900*3.5, 1e-6)
	wantNear(t, "p95, of all rounds pooled", *base.Latency.P95, 696_000, 3000)
	wantNear(t, "the ratio", heavy.Ratio.P50, 3, 1e-9)
	wantNear(t, "its low end", *heavy.Ratio.Low, 3, 1e-9)
	if base.Baseline != nil || base.Floor != nil || base.Ratio != nil || *heavy.Baseline != "base" ||
		*heavy.Runtime != "go" {
		t.Errorf("got %+v and %+v", base, heavy)
	}
}

func TestEachArmIsPairedWithItsOwnBaseline(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Arms[2].Baseline, header.Plan.Arms[3].Baseline = "light", "light"
	header.Plan.Arms[3].URL = "http://127.0.0.1:1"
	s := summarise(t, analysistest.Make(header, nil))
	heavy := s.Cell(0, "heavy")
	wantNear(t, "the overhead", heavy.Overhead.P50, 300, 10)
	if s.Cell(0, "light").Overhead != nil || *heavy.Baseline != "light" || heavy.Runtime != nil ||
		!slices.Equal(s.Baselines, []string{"base", "light"}) {
		t.Errorf("got %v and %+v", s.Baselines, heavy)
	}
}

// longJobs makes a run of jobs of 175 to 275 ms, 19 a round. Lag gives each result's lag, in microseconds.
func longJobs(mode arms.Mode, seed uint64, lag func(arm int, work time.Duration, random *rand.Rand) float64) Source {
	condition := analysistest.Long
	condition.Mode, condition.Rate, condition.Duration = mode, 40, 475*ms
	if condition.Work, condition.Jitter = 225*ms, 50*ms; mode == arms.Polling {
		condition.Poll = 50 * ms
	}
	random := rand.New(rand.NewPCG(seed, 1))
	return analysistest.Make(analysistest.Header(condition), func(b *store.Block) {
		for seq := range b.Parts[0].Samples {
			work := 175*ms + time.Duration(random.Int64N(int64(100*ms)))
			for arm := range b.Parts {
				s := &b.Parts[arm].Samples[seq]
				s.Work, s.Done = work, s.Sent+work+time.Duration(1000*lag(arm, work, random))
			}
		}
		// A lost sample must not shift the pairs after it.
		b.Parts[0].Samples = b.Parts[0].Samples[1:]
	})
}

func TestLongJobsArePairedOneByOne(t *testing.T) {
	// What a job costs depends on the job, and that cancels only between the same two.
	s := summarise(t, longJobs(arms.Blocking, 1, func(arm int, work time.Duration, random *rand.Rand) float64 {
		return 400 + 100*float64(arm/3) + float64(work%ms)/1000 + 20*random.NormFloat64()
	}))
	base, heavy := s.Cell(0, "base"), s.Cell(0, "heavy")
	wantNear(t, "the planted 100 µs", heavy.Overhead.P50, 100, 10)
	for _, overhead := range heavy.Overheads() {
		wantNear(t, "a round's overhead", overhead, 100, 25)
	}
	wantHeld(t, "the overhead beside the result lags", heavy.Overhead.Bounds, heavy.ResultLag.P50-base.ResultLag.P50,
		50)
	wantNear(t, "the ratio", heavy.Ratio.P50, 1+heavy.Overhead.P50/base.Latency.P50, 1e-9)
}

func TestAPolledOverheadHoldsTheTruth(t *testing.T) {
	// The client waits 50 ms after each reply. Over many job lengths, a round trip
	// that takes d longer brings the result 1.5 d later: half a cycle, and the last trip.
	trips := []float64{200, 200, 250, 1500}
	lag := func(arm int, work time.Duration, _ *rand.Rand) float64 {
		cycle := 50_000 + trips[arm]
		return math.Ceil(Micros(work)/cycle)*cycle + trips[arm] - Micros(work)
	}
	for arm, name := range map[int]string{2: "light", 3: "heavy"} {
		held, truth := 0, 1.5*(trips[arm]-trips[0])
		for seed := range uint64(100) {
			cell := summarise(t, longJobs(arms.Polling, seed, lag)).Cell(0, name)
			if *cell.Overhead.Low <= truth && truth <= *cell.Overhead.High {
				held++
			}
			if cell.Floor != nil {
				t.Fatal("a polled job has a floor")
			}
		}
		if held < 93 {
			t.Errorf("%s: %d of 100 intervals hold %v µs", name, held, truth)
		}
	}
	slow := func(arm int, work time.Duration, r *rand.Rand) float64 {
		return lag(0, work, r) + 50_000*float64(arm/3)
	}
	wantHeld(t, "one more poll", summarise(t, longJobs(arms.Polling, 1, slow)).Cell(0, "heavy").Overhead.Bounds, 50_000,
		5000)
}

func TestSkippedWorkGivesNoOverhead(t *testing.T) {
	atOnce := func(s *measure.Sample) { s.Done, s.FirstEvent = s.Sent+ms, s.Sent+ms }
	for name, c := range map[string]struct {
		edit   func(*store.Block)
		barred []string
	}{
		"an arm":           {samplesOf(3, atOnce), []string{"heavy"}},
		"the baseline":     {samplesOf(0, atOnce), []string{"control", "light", "heavy"}},
		"in an older run":  {samplesOf(3, func(s *measure.Sample) { atOnce(s); s.Work = 0 }), []string{"heavy"}},
		"part of the work": {samplesOf(3, func(s *measure.Sample) { s.Done = s.Sent + s.Work*3/4 }), []string{"heavy"}},
		"an early timer":   {samplesOf(3, func(s *measure.Sample) { s.Done = s.Sent + s.Work - ms }), nil},
	} {
		s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Long), c.edit))
		var barred []string
		for _, cell := range s.Cells[1:] {
			if cell.Overhead == nil && cell.Floor == nil && cell.Ratio == nil && len(cell.Overheads()) == 0 {
				barred = append(barred, cell.Arm)
			}
		}
		raised := slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Code == "work_skipped" })
		if !slices.Equal(barred, c.barred) || raised != (barred != nil) {
			t.Errorf("%s: no overhead for %v; %v", name, barred, s.Warnings)
		}
	}
}

func TestATailNeedsItsSamples(t *testing.T) {
	for samples, want := range map[int]string{
		3: "p10 p95 p90 p99", 10: "p95 p99", 19: "p95 p99", 20: "p99", 99: "p99", 100: "",
	} {
		header := analysistest.Header(analysistest.Short)
		header.Plan.Rounds = 1
		cell := summarise(t, analysistest.Make(header, heavy(func(p *store.Part) { p.Samples = p.Samples[:samples] }))).
			Cell(0, "heavy")
		var missing []string
		if cell.Latency.P10 == nil && cell.Floor == nil {
			missing = append(missing, "p10")
		}
		if cell.Latency.P95 == nil {
			missing = append(missing, "p95")
		}
		got := strings.Join(append(missing, cell.Latency.Unsupported...), " ")
		if got != want || cell.Latency.Samples != samples || (cell.Latency.Tail() == nil) != (samples < 100) {
			t.Errorf("%d samples lack %q, want %q", cell.Latency.Samples, got, want)
		}
	}
}

func TestSerialCallsArePairedThroughAShiftOfTheMachinesSpeed(t *testing.T) {
	condition := analysistest.Short
	condition.Mode = arms.Streaming
	run := analysistest.Make(analysistest.Header(condition), func(b *store.Block) {
		// The machine slows down half way, between the calls of one turn, so the medians lie on either side of that.
		for arm, firstSlow := range map[int]int{0: 76, 2: 74} {
			for seq := range b.Parts[arm].Samples {
				s := &b.Parts[arm].Samples[seq]
				if s.Done = s.Sent + ms + time.Duration(arm)*ms/20; seq >= firstSlow {
					s.Done += ms / 2
				}
				s.FirstEvent = s.Done
			}
		}
	})
	run.Header.Plan.Conditions[0].Serial = true
	s, err := Of(run)
	if err != nil {
		t.Fatal(err)
	}
	light := s.Cell(0, "light")
	wantHeld(t, "the overhead", light.Overhead.Bounds, 100, 1)
	for _, metric := range []Metric{P50, FirstEvent} {
		if got := light.PerRound.Ratios(metric)[0]; math.Abs(got-1.1) > 0.001 {
			t.Errorf("the ratio of %s is %v, want 1.1", metric, got)
		}
	}
}

func TestInputsOfDifferentCostsAreComparedByTheirMedians(t *testing.T) {
	condition := analysistest.Short
	condition.Traffic = &plan.Traffic{Steps: []plan.Step{{Name: "find", Action: arms.ActionCall, InputsFile: "queries"}}}
	run := analysistest.Make(analysistest.Header(condition), func(b *store.Block) {
		for arm, costs := range map[int][3]time.Duration{0: {ms, 5 * ms, 20 * ms}, 2: {ms, 10 * ms, 20 * ms}} {
			for seq := range b.Parts[arm].Samples {
				s := &b.Parts[arm].Samples[seq]
				s.Done, s.Detail = s.Sent+costs[seq%3], &measure.Detail{Call: "find"}
			}
		}
	})
	run.Header.Plan.Conditions[0].Serial = true
	s, err := Of(run)
	if err != nil {
		t.Fatal(err)
	}
	wantNear(t, "the call's ratio", s.Cell(0, "light").Call("find").PerRound.Ratios(P50)[0], 2, 0.001)
}
