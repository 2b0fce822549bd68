package analysis

import (
	"testing"

	"wirecost/internal/store/measure"
)

func TestOnlyGrowthThatGoesOnIsRetained(t *testing.T) {
	for name, c := range map[string]struct {
		kB   []int64
		want float64
	}{
		"a leak":                       {[]int64{1000, 1400, 1800, 2200}, 4000},
		"a leak in uneven pieces":      {[]int64{1000, 1300, 1800, 2200}, 4000},
		"a heap that takes one step":   {[]int64{1000, 1000, 9000, 9000}, 0},
		"a heap that reaches its size": {[]int64{1000, 9000, 11000, 11010}, 200},
		"a heap that is collected":     {[]int64{1000, 5000, 2000, 6000}, 0},
	} {
		p := &part{}
		for i, size := range c.kB {
			p.Held = append(p.Held, measure.Held{Operations: 100 * i, Bytes: 1000 * size})
		}
		if got := retainedBytes(p); got == nil || *got != c.want {
			t.Errorf("%s: got %s, want %g", name, RetainedBytes.Format(got), c.want)
		}
	}
}
