package compare

import (
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// holding is what a made-up server retains, and the CPU time that it uses in a second without calls.
type holding struct {
	bytes, processes int64
	idle             time.Duration
	// swing is added to the bytes in every other round, and in the other rounds for the next arm.
	swing int64
}

// soaked makes up a run of an untimed condition.
func soaked(t *testing.T, others, last holding) *Side {
	condition := analysistest.Short
	condition.Soak, condition.Idle, condition.Untimed = time.Second, time.Second, true
	side, err := NewSide("made-up", analysistest.Make(analysistest.Header(condition), func(b *store.Block) {
		for i, own := range []holding{others, others, others, last} {
			noise := int64(7*(b.Round+i)%20) + own.swing*int64((b.Round+i)%2)
			b.Parts[i].Held = analysistest.Soak(own.bytes+noise, own.processes)
			b.Parts[i].Rest = &measure.Rest{CPU: own.idle, Elapsed: time.Second}
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func TestWhatIsRetainedDecidesByItsDifference(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		before, after holding
		worse         string
	}{
		"a leak from nothing":       {holding{}, holding{bytes: 4000}, "retained bytes"},
		"less than matters":         {holding{}, holding{bytes: 100, idle: ms}, ""},
		"a restless heap in both":   {holding{swing: 20_000}, holding{swing: 20_000}, ""},
		"a store in both":           {holding{bytes: 9000}, holding{bytes: 10_500}, ""},
		"a leak beside a store":     {holding{bytes: 9000}, holding{bytes: 13_000}, "retained bytes"},
		"children that are left":    {holding{}, holding{processes: 2}, "retained processes"},
		"a timer that keeps firing": {holding{idle: ms}, holding{idle: 20 * ms}, "idle CPU"},
	} {
		options, newer := Options{Threshold: DefaultThreshold}, soaked(t, c.before, c.after)
		within, err := Within(newer, options)
		between, otherErr := Between(soaked(t, c.before, c.before), newer, options)
		if err != nil || otherErr != nil {
			t.Fatal(name, err, otherErr)
		}
		for _, result := range []*Comparison{within, between} {
			worse := ""
			for _, change := range result.All {
				if change.Verdict == Worse {
					worse += change.Label()
				}
				if rise := float64(c.after.bytes - c.before.bytes); change.Verdict == Worse &&
					change.Metric == analysis.RetainedBytes && (*change.AtLeast > rise+20 || *change.AtMost < rise-20) {
					t.Errorf("%s: a rise of %g is put between %g and %g", name, rise, *change.AtLeast, *change.AtMost)
				}
			}
			if worse != c.worse || (result.Verdict == Same) != (worse == "") {
				t.Errorf("%s, in %v: %s for %q; gaps: %q", name, result.Runs, result.Verdict, worse, result.Gaps)
			}
		}
	}
}
