package compare

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// world is how the default plan behaves on some machine.
type world struct {
	rounds int
	// scatter is the standard deviation of the paired difference in p50, as a share of it.
	scatter float64
	// slowdown is what the second arm truly adds to the short job.
	slowdown float64
}

func costs(p50, trips float64) analysis.Figures {
	return analysis.Figures{
		Values: analysis.Values{"p50": &p50, "bytes": new(900 * trips), "round_trips": &trips, "failures": new(0.0)},
	}
}

// addRound gives a made-up cell one more round, and the medians of its rounds as its figures.
func (s *Subject) addRound(own, baseline analysis.Figures) {
	s.Rounds = append(s.Rounds,
		analysis.Round{Own: own, Baseline: baseline, Outcomes: analysis.Outcomes{Offered: 1, OK: 1}})
	s.Figures = costs(stats.Median(s.Series("p50")), stats.Median(s.Series("round_trips")))
}

// run has the default plan's shape: two short conditions, and four whose
// latency is nearly all the job's. Polling meets an extra poll now and then.
func (w world) run(random *rand.Rand) *Side {
	const polling = 3
	header := store.Header{
		Plan:    plan.Plan{Arms: []plan.Arm{{Name: "old"}, {Name: "new"}}},
		Servers: []store.Server{{Arm: "old"}, {Arm: "new"}},
	}
	for condition := range 6 {
		header.Plan.Conditions = append(header.Plan.Conditions, plan.Condition{Scenario: fmt.Sprint(condition)})
		header.Cells = append(header.Cells, store.Cell{Condition: condition, Arm: "old"},
			store.Cell{Condition: condition, Arm: "new"})
	}
	run := sideOf("simulated", &analysis.Summary{Header: &header, Servers: header.Servers, Complete: true})
	for condition := range 6 {
		draw := func(micros float64) analysis.Figures {
			if condition < 2 {
				return costs(micros, 1)
			}
			p50, trips := 200_000+micros+300*random.NormFloat64(), 1.0
			if condition == polling {
				trips = 5.5
				for range 10 {
					if random.Float64() < 0.03 {
						trips += 0.1
						p50 += 5000 * random.Float64()
					}
				}
			}
			return costs(p50, trips)
		}
		for range w.rounds {
			micros := 600 * (1 + 0.1*random.NormFloat64())
			baseline := draw(micros)
			slower := draw(micros * (1 + w.slowdown + w.scatter*random.NormFloat64()))
			for i, own := range []analysis.Figures{baseline, slower} {
				run.Subjects[2*condition+i].addRound(own, baseline)
			}
		}
	}
	return run
}

func TestTheRuleKeepsItsPromises(t *testing.T) {
	const trials = 200
	for _, promise := range []struct {
		world
		outcome     error
		least, most float64
	}{
		{world{6, 0.015, 0}, nil, 0.95, 1},
		{world{6, 0.03, 0}, nil, 0.80, 1},
		{world{6, 0.03, 0}, ErrRegression, 0, 0},
		{world{6, 0.015, 0.1}, ErrRegression, 0.99, 1},
		{world{12, 0.03, 0.1}, ErrRegression, 0.95, 1},
		// A rise under the threshold is no regression.
		{world{6, 0.03, 0.04}, ErrRegression, 0, 0.025},
		{world{6, 0.015, 0.049}, ErrRegression, 0, 0.05},
		// A noisy machine leaves the question open, and seldom gives a wrong answer.
		{world{6, 0.12, 0}, ErrRegression, 0, 0.025},
		{world{6, 0.12, 0.1}, nil, 0, 0.01},
		{world{6, 0.03, 0.05}, nil, 0, 0.1},
	} {
		random, hits := rand.New(rand.NewPCG(1, 2)), 0.0
		for range trials {
			result, err := Within(promise.run(random), Options{Threshold: DefaultThreshold})
			if err != nil {
				t.Fatal(err)
			}
			if errors.Is(result.Err(), promise.outcome) {
				hits++
			}
		}
		share := hits / trials
		t.Logf("%+v ends with %v in %.1f%% of runs", promise.world, promise.outcome, 100*share)
		if share < promise.least || share > promise.most {
			t.Errorf("want %v to %v", promise.least, promise.most)
		}
	}
}

func TestTheRoundsAskedForUsuallyDecide(t *testing.T) {
	random, asked, decided := rand.New(rand.NewPCG(3, 4)), 0, 0
	for asked < 100 {
		first, _ := Within(world{6, 0.06, 0}.run(random), Options{Threshold: DefaultThreshold})
		if first.RoundsNeeded == 0 {
			continue
		}
		asked++
		if second, _ := Within(world{first.RoundsNeeded, 0.06, 0}.run(random),
			first.Options); second.Verdict != Undecided {
			decided++
		}
	}
	if t.Logf("%d of %d", decided, asked); decided < asked*2/3 {
		t.Error("too few were decided")
	}
}
