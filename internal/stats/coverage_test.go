package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

const trueOverhead = 300.0

// machine is a model of what disturbs a run. Times are in microseconds.
type machine struct {
	name string
	// process draws the luck of one server process, which lasts for a round.
	process func(*rand.Rand) float64
	// badRounds is the share of rounds in which one of the two arms is hit hard.
	badRounds float64
}

func normal(r *rand.Rand) float64 { return r.NormFloat64() }

// heavy is Student's t with three degrees of freedom.
func heavy(r *rand.Rand) float64 {
	a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
	return r.NormFloat64() / math.Sqrt((a*a+b*b+c*c)/3)
}

var machines = []machine{
	{"calm", normal, 0},
	{"heavy tails", heavy, 0},
	{"bad rounds", normal, 0.1},
	{"heavy tails and bad rounds", heavy, 0.1},
}

// overheads simulates a run of two interleaved arms and pairs their medians.
func (m machine) overheads(r *rand.Rand, rounds int) []float64 {
	paired := make([]float64, rounds)
	level := 200.0
	for round := range paired {
		level += 15 * r.NormFloat64()
		slope := r.NormFloat64()
		luck := [2]float64{4 * m.process(r), trueOverhead + 4*m.process(r)}
		if r.Float64() < m.badRounds {
			luck[r.IntN(2)] += 50 + 200*r.ExpFloat64()
		}
		var medians [2]float64
		for arm := range medians {
			var latencies [15]float64
			for i := range latencies {
				latencies[i] = level + slope*float64(i) + luck[arm] + 8*math.Exp(r.NormFloat64())
				if r.Float64() < 0.02 {
					latencies[i] += 5000 * r.ExpFloat64()
				}
			}
			medians[arm] = Median(latencies[:])
		}
		paired[round] = medians[1] - medians[0]
	}
	return paired
}

func TestCoverage(t *testing.T) {
	const runs = 2500
	for _, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			for _, rounds := range []int{MinRounds, 6, 10, 30} {
				r := rand.New(rand.NewPCG(1, uint64(rounds)))
				var covered, width, plainWidth float64
				plainT := critical(0.95, float64(rounds-1))
				for range runs {
					paired := m.overheads(r, rounds)
					estimate := Estimate(paired, 0.95)
					if estimate.Holds(trueOverhead) {
						covered++
					}
					width += estimate.HalfWidth()
					plainWidth += plainT * stat.StdDev(paired, nil) / math.Sqrt(float64(rounds))
				}
				coverage, ratio := covered/runs, width/plainWidth
				t.Logf("%2d rounds: covers %.1f%%, %.2f times as wide as a plain mean's", rounds, 100*coverage, ratio)
				if coverage < 0.93 || coverage > 0.98 {
					t.Errorf("%d rounds: covers %.1f%%, want 93%% to 98%%", rounds, 100*coverage)
				}
				widest := 1.35
				if m.badRounds > 0 && rounds >= 6 {
					widest = 0.5
				}
				if ratio > widest {
					t.Errorf("%d rounds: %.2f times as wide as a plain mean's interval, want at most %.2f", rounds,
						ratio, widest)
				}
			}
		})
	}
}

func TestDifferenceCoverage(t *testing.T) {
	const runs = 2000
	r := rand.New(rand.NewPCG(2, 2))
	covered := 0.0
	for range runs {
		if Difference(machines[3].overheads(r, 6), machines[0].overheads(r, 10), 0.95).Holds(0) {
			covered++
		}
	}
	if coverage := covered / runs; coverage < 0.93 || coverage > 0.98 {
		t.Errorf("covers %.1f%%, want 93%% to 98%%", 100*coverage)
	}
}
