package measure

import (
	"slices"
	"testing"
)

func TestAStallExplainsWhatItDelayedAndNothingElse(t *testing.T) {
	stalls := []Stall{{From: 100, To: 300}}
	for name, c := range map[string]struct {
		samples []Sample
		want    []bool
	}{
		"ended before, in flight, due in it, due after": {
			[]Sample{{Due: 80, Done: 90}, {Due: 95, Done: 302}, {Due: 200, Done: 305}, {Due: 310, Done: 320}},
			[]bool{false, true, true, false},
		},
		"a long job that ends well after it": {[]Sample{{Due: 50, Done: 900}}, []bool{false}},
		"the queue behind the burst, and a later queue": {
			[]Sample{{Due: 200}, {Due: 310, Wait: 9}, {Due: 320, Wait: 4}, {Due: 330}, {Due: 340, Wait: 4}},
			[]bool{true, true, true, false, false},
		},
		"a server that had a queue already": {
			[]Sample{{Due: 50, Wait: 9, Done: 70}, {Due: 200, Wait: 9}, {Due: 310, Wait: 9}},
			[]bool{false, true, false},
		},
	} {
		if got := Stalled(c.samples, stalls); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
