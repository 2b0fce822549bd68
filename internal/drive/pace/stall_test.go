package pace

import (
	"slices"
	"testing"
	"time"
)

// waits records what a pacer asks of its timer.
type waits []string

func (w *waits) Sleep(time.Time) error { *w = append(*w, "sleep"); return nil }
func (w *waits) Hit(time.Time) error   { *w = append(*w, "hit"); return nil }

// Sleeping up to a due time would add the time that a core takes to wake to every send.
func TestTheLastWaitBeforeADueTimeSpins(t *testing.T) {
	var asked waits
	p := pacer{start: time.Now()}
	if err := p.waitFor(&asked, 10*time.Millisecond); err != nil || !slices.Equal(asked, waits{"hit"}) {
		t.Errorf("got %v: %v", asked, err)
	}
}
