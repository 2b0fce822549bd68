package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// simulateGate runs a gate of ten cells, the first few of them slowed, until it stops or has 48 rounds.
func simulateGate(t *testing.T, random *rand.Rand, w world, slowed int) (verdict Verdict, cellRounds int) {
	const cells, mostRounds = 10, 48
	header := store.Header{
		Plan:    plan.Plan{Rounds: w.rounds, Arms: []plan.Arm{{Name: "old"}, {Name: "new"}}},
		Servers: []store.Server{{Arm: "old"}, {Arm: "new"}}, Gate: &store.Gate{FirstLook: w.rounds},
	}
	for i := range cells {
		header.Plan.Conditions = append(header.Plan.Conditions, plan.Condition{Scenario: strconv.Itoa(i)})
		header.Cells = append(header.Cells, store.Cell{Condition: i, Arm: "old"}, store.Cell{Condition: i, Arm: "new"})
	}
	run := sideOf("simulated", &analysis.Summary{Header: &header, Servers: header.Servers, Complete: true})
	options := Options{Threshold: DefaultThreshold}
	for {
		for i := range cells {
			for len(run.Subjects[2*i].Rounds) < header.LastRound(i) {
				factor := 1 + w.scatter*random.NormFloat64()
				if cellRounds++; i < slowed {
					factor *= 1 + w.slowdown
				}
				baseline := costs(600, 1)
				for arm, own := range []analysis.Figures{baseline, costs(600*factor, 1)} {
					run.Subjects[2*i+arm].addRound(own, baseline)
				}
			}
		}
		open, look, err := Open(run, options)
		if err != nil {
			t.Fatal(err)
		}
		if len(open) == 0 || header.Rounds() >= mostRounds {
			result, _ := Within(run, options)
			return result.Verdict, cellRounds
		}
		header.SetRounds(func(i int) int {
			if slices.Contains(open, i) {
				return look
			}
			return header.LastRound(i)
		})
	}
}

func TestAGateKeepsItsPromisesWhereItStops(t *testing.T) {
	const trials = 150
	for _, promise := range []struct {
		world
		slowed      int
		verdict     Verdict
		least, most float64
	}{
		{world{6, 0.03, 0}, 0, Same, 0.99, 1},
		{world{6, 0.06, 0}, 0, Same, 0.95, 1},
		{world{6, 0.03, 0.1}, 1, Worse, 0.99, 1},
		{world{6, 0.03, 0.04}, 10, Worse, 0, 0.02},
		{world{6, 0.03, 0.049}, 10, Worse, 0, falseAlarm},
		{world{6, 0.03, 0.051}, 1, Same, 0, falsePass},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			random, hits, rounds := rand.New(rand.NewPCG(5, 6)), 0.0, 0
			for range trials {
				verdict, cellRounds := simulateGate(t, random, promise.world, promise.slowed)
				if rounds += cellRounds; verdict == promise.verdict {
					hits++
				}
			}
			t.Logf("%+v in %d cells: %s in %.1f%% of gates, after %.1f rounds a cell", promise.world, promise.slowed,
				promise.verdict, 100*hits/trials, float64(rounds)/trials/10)
			if share := hits / trials; share < promise.least || share > promise.most {
				t.Errorf("want %v to %v", promise.least, promise.most)
			}
		})
	}
}

func TestAFailedGateGoesOnOnlyWhereALoadLooksWorse(t *testing.T) {
	header := store.Header{
		Plan:    plan.Plan{Rounds: 6, Arms: []plan.Arm{{Name: "old"}, {Name: "new"}, {Name: "twin"}}},
		Servers: []store.Server{{Arm: "old"}, {Arm: "new"}, {Arm: "twin"}}, Gate: &store.Gate{FirstLook: 6},
	}
	level, proved, suspect, noisy := [2]float64{1, 1}, [2]float64{2, 2}, [2]float64{1, 1.6}, [2]float64{0.8, 1.2}
	loads := [][3][2]float64{{level, proved, suspect}, {level, suspect, level}, {level, noisy, level}}
	for i := range loads {
		header.Plan.Conditions = append(header.Plan.Conditions, plan.Condition{Scenario: strconv.Itoa(i)})
		for _, arm := range header.Plan.Arms {
			header.Cells = append(header.Cells, store.Cell{Condition: i, Arm: arm.Name})
		}
	}
	run := sideOf("made up", &analysis.Summary{Header: &header, Servers: header.Servers, Complete: true})
	for i, factors := range slices.Concat(loads[0][:], loads[1][:], loads[2][:]) {
		for round := range 6 {
			run.Subjects[i].addRound(costs(600*factors[round%2], 1), costs(600, 1))
		}
	}
	for twinOf, want := range map[string][]int{"new": {1}, "": {0, 1}} {
		run.Subjects[2].TwinOf = twinOf
		if open, _, err := Open(run, Options{Threshold: DefaultThreshold}); err != nil || !slices.Equal(open, want) {
			t.Errorf("with a twin of %q, got %v, %v", twinOf, open, err)
		}
	}
}

func TestTheLooksShareOneError(t *testing.T) {
	total := 0.0
	for rounds := 1; rounds <= plan.MaxRounds; rounds++ {
		if at, share := stats.NextLook(6, rounds); at == rounds {
			total += share
		}
	}
	if total > 1 || total < 0.95 {
		t.Errorf("the shares add up to %v", total)
	}
}
