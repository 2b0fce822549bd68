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

// shapeCodes are the findings that say that a median does not describe what happened.
var shapeCodes = []string{"driver_late", "rate_missed", "drift", "odd_round", "two_speeds"}

// shapeFindings returns those findings' codes and their messages.
func shapeFindings(s *Summary) (codes, messages string) {
	for _, f := range s.Findings {
		if slices.Contains(shapeCodes, f.Code) {
			codes, messages = codes+" "+f.Code, messages+f.Message+"\n"
		}
	}
	return strings.TrimSpace(codes), messages
}

// slower delays the results of some arms by that many milliseconds in each round.
func slower(millis []float64, arms ...int) func(*store.Block) {
	return func(b *store.Block) {
		for _, arm := range arms {
			samplesOf(arm, func(s *measure.Sample) { s.Done += time.Duration(millis[b.Round-1] * 1e6) })(b)
		}
	}
}

// someSlower delays all the last arm's results by base, and that many in a hundred by more.
func someSlower(percent int, base, more time.Duration) func(*store.Block) {
	return samplesOf(3, func(s *measure.Sample) {
		if s.Done += base; s.Seq*37%100 < percent {
			s.Done += more
		}
	})
}

func replies(bytes ...int64) func(*store.Block) {
	return func(b *store.Block) { b.Parts[3].Counts.ResponseBodyBytes = 150 * bytes[b.Round-1] }
}

func TestAMedianThatMisleadsIsNamed(t *testing.T) {
	type millis = []float64
	for name, c := range map[string]struct {
		rounds      int
		edit        func(*store.Block)
		codes, says string
	}{
		"one start in six is 20 ms slower": {6, slower(millis{0, 0, 0, 20, 0, 0}, 3), "odd_round", "round 4 the"},
		"the same in the last round":       {6, slower(millis{0, 0, 0, 0, 0, 20}, 3), "odd_round", "was 21.0 ms"},
		"the same in the baseline":         {6, slower(millis{20, 0, 0, 0, 0, 0}, 0), "odd_round", "round 1 the"},
		"the same on a slow server":        {6, slower(millis{99, 99, 119, 99, 99, 99}, 3), "odd_round", "round 3 the"},
		"the same in three rounds":         {3, slower(millis{0, 0, 20}, 3), "odd_round", "the other 2"},
		"two starts in six":                {6, slower(millis{0, 20, 0, 0, 9, 0}, 3), "odd_round", "rounds 2 and 5"},
		"one fast start":                   {6, slower(millis{20, 20, 0, 20, 20, 20}, 3), "odd_round", "round 3 the"},
		"every other start":                {6, slower(millis{0, 20, 0, 20, 0, 20}, 3), "two_speeds", "50%"},
		"rounds that merely scatter":       {6, slower(millis{10, 16, 8, 21, 12, 14}, 3), "", ""},

		"35% take 200 ms longer": {6, someSlower(35, 0, 200*ms), "two_speeds", "% near 201 ms"},
		"the same in one round":  {1, someSlower(35, 0, 200*ms), "two_speeds", "65% have"},
		"35% on a slow server":   {6, someSlower(35, 500*ms, 200*ms), "two_speeds", "near 501 ms"},
		"a cache that hits 15%":  {6, someSlower(85, 0, 5*ms), "two_speeds", "15% have"},
		"a slow 4% is a tail":    {6, someSlower(4, 0, 200*ms), "", ""},

		"from 9 to 49 ms": {6, slower(millis{8.1, 16, 24, 32, 40, 48.1}, 3), "drift",
			"to 49.1 ms, while that of base showed no such trend"},
		"9 to 49 ms in three rounds": {3, slower(millis{8, 28, 48}, 3), "drift", "rose over the rounds"},
		"the same in one step":       {6, slower(millis{8, 8, 8, 48, 48, 48}, 3), "drift", "rose over the rounds"},
		"a server that warms up":     {6, slower(millis{30, 20, 12, 8, 6, 7}, 3), "drift", "fell over the rounds"},
		"a slow, steady rise":        {6, slower(millis{100, 107, 114, 121, 128, 135}, 3), "drift", "from 101 ms"},
		"all arms together": {6, slower(millis{1, 2, 3, 4, 5, 6}, 0, 1, 2, 3), "drift drift drift drift",
			"as did that of base"},
		"replies grow":  {6, replies(500, 900, 1300, 1700, 2100, 2500), "drift", "from 500 B to 2,500 B"},
		"replies vary":  {6, replies(500, 900, 400, 800, 450, 950), "", ""},
		"ids get wider": {6, replies(80, 81, 82, 83, 84, 90), "", ""},
	} {
		header := analysistest.Header(analysistest.Short)
		header.Plan.Rounds = c.rounds
		codes, messages := shapeFindings(summarise(t, analysistest.Make(header, c.edit)))
		if codes != c.codes || !strings.Contains(messages, c.says) {
			t.Errorf("%s: want %q saying %q, got %q:\n%s", name, c.codes, c.says, codes, messages)
		}
	}
}

// roughen adds what healthy servers do: each start has a pace of its own, times are skewed, a garbage collection
// slows a run of operations, and now and then the machine pauses.
func roughen(random *rand.Rand, usual time.Duration) func(*store.Block) {
	skewed := func(sigma float64) float64 { return math.Exp(sigma * random.NormFloat64()) }
	return func(b *store.Block) {
		machine := skewed(0.1)
		for arm := range b.Parts {
			pace, collecting := float64(usual)*machine*skewed(0.1), 0
			samplesOf(arm, func(s *measure.Sample) {
				cost := pace * skewed(0.3)
				if random.IntN(40) == 0 {
					collecting = 4
				}
				if collecting--; collecting >= 0 {
					cost *= 1 + 3*random.Float64()
				}
				if random.IntN(500) == 0 {
					cost += 40e6 * random.Float64()
				}
				s.Done += time.Duration(cost)
			})(b)
		}
	}
}

func TestHealthyRunsSeldomDoubtTheirMedians(t *testing.T) {
	polled, sparse, unwaited := analysistest.Long, analysistest.Short, analysistest.Short
	polled.Mode, polled.Poll, polled.Rate = arms.Polling, 50*ms, 40
	sparse.Rate = 2
	unwaited.Mode, unwaited.Poll, unwaited.Rate = arms.Polling, 50*ms, 20
	conditions := []plan.Condition{analysistest.Short, analysistest.Long, polled, sparse, unwaited}
	const runs = 60
	raised := map[string]int{}
	for seed := range uint64(runs) {
		header := analysistest.Header(conditions...)
		header.Seed, header.Plan.Rounds = seed, []int{3, 6, 6, 10}[seed%4]
		rough := roughen(rand.New(rand.NewPCG(seed, 1)), []time.Duration{ms / 2, 4 * ms, 25 * ms}[seed%3])
		codes, _ := shapeFindings(summarise(t, analysistest.Make(header, func(b *store.Block) {
			// A job that does not wait is over at the first reply, or else at the first poll.
			for arm := 0; b.Condition == 4 && arm < len(b.Parts); arm++ {
				samplesOf(arm, func(s *measure.Sample) { s.Done += time.Duration(s.Seq%2) * 51 * ms })(b)
			}
			rough(b)
		})))
		for _, code := range shapeCodes {
			if strings.Contains(codes, code) {
				raised[code]++
			}
		}
	}
	t.Log(raised)
	for code, count := range raised {
		if count > runs/20 {
			t.Errorf("%s is raised in %d of %d healthy runs", code, count, runs)
		}
	}
}

func TestTheStoredStudyDoubtsNoMedian(t *testing.T) {
	run, err := store.Open("../../results/study")
	if err != nil {
		t.Fatal(err)
	}
	if codes, messages := shapeFindings(summarise(t, run)); codes != "" {
		t.Error(messages)
	}
}
